"""What one memory says about entities, before any of it is stored."""

from dataclasses import dataclass, field
from typing import NamedTuple

from memory.models import EntityType

USER = "User"  # the entity of a speaker who has no name


class Named(NamedTuple):
    name: str
    type: str = EntityType.CONCEPT
    alias: str = ""


class Triple(NamedTuple):
    subject: Named
    predicate: str
    object: Named


@dataclass
class GraphFragment:
    entities: list[Named] = field(default_factory=list)
    triples: list[Triple] = field(default_factory=list)
