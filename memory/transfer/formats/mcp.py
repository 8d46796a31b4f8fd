"""The MCP memory server's entities and relations."""

from typing import Any

from django.conf import settings

from agents.base.validation import clean_text, storable
from memory.models import EntityType
from memory.store.graph.extraction import read_graph
from memory.store.graph.fragments import USER, GraphFragment, Named, Triple
from memory.transfer.records import Fact, Records, Skip, as_list, label

THE_USER = {"default_user", "user"}
TYPES = {"organization": EntityType.ORGANISATION, "company": EntityType.ORGANISATION, "location": EntityType.PLACE}


def _named(name: str, kind: str = "") -> Named:
    if name.lower() in THE_USER:
        return Named(USER, EntityType.PERSON)
    kind = kind.lower()
    return Named(
        storable(name).replace("_", " "), kind if kind in EntityType.values else TYPES.get(kind, EntityType.CONCEPT)
    )


def read_entity(record: dict[str, Any], where: str) -> Records:
    """`record` has plain keys, here and below."""
    name, kind = label(record, "name"), label(record, "entitytype") or ""
    if not name:
        yield Skip(where, "The entity has no name.")
        return
    entity = _named(clean_text(name, "name", limit=settings.MAX_ID_CHARS), kind)
    speaker = "" if entity.name == USER else entity.name
    observations = as_list(record.get("observations")) or ([kind] if kind and speaker else [])
    if not observations:
        yield Skip(where, "The entity has no observations.")
    for number, observation in enumerate(observations, 1):
        place = f"{where}, observation {number}"
        if not isinstance(observation, str) or not observation.strip():
            yield Skip(place, "It has no text.")
            continue
        # An observation has no subject of its own.
        text = f"{speaker}: {observation.strip()}" if speaker else observation
        found = read_graph(storable(text[:1_000]), speaker)
        yield Fact(
            place, {"text": text, "speaker": speaker}, graph=GraphFragment([entity, *found.entities], found.triples)
        )


def read_relation(record: dict[str, Any], where: str) -> Records:
    origin, kind, target = (label(record, key) for key in ("from", "relationtype", "to"))
    if not (origin and kind and target):
        yield Skip(where, "A relation needs from, to and relationType.")
        return
    triple = Triple(_named(origin), storable(kind), _named(target))
    text = f"{triple.subject.name} {kind.replace('_', ' ')} {triple.object.name}"
    yield Fact(where, {"text": text}, graph=GraphFragment(triples=[triple]))
