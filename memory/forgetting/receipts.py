from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from django.apps import apps

from memory.models import Memory

BLANKED = "blanked_messages"


class Blanked(NamedTuple):
    session: str
    message: str
    words: list[str]


@dataclass
class Forgotten:
    memories: list[Memory] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)  # by a model's label, or a store's name
    blanked: list[Blanked] = field(default_factory=list)
    similar: list[Memory] = field(default_factory=list)  # near a description, and left alone

    @property
    def receipt(self) -> dict[str, int]:
        """Counts by store, and no content."""
        named = {_store_name(label): count for label, count in self.counts.items() if count}
        return {"memories": 0, **dict(sorted(named.items()))}


def _store_name(label: str) -> str:
    return str(apps.get_model(label)._meta.verbose_name_plural).lower().replace(" ", "_") if "." in label else label
