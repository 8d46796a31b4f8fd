"""What a forget took, for showing to whoever asked."""

from collections import Counter
from collections.abc import Collection as Ids
from dataclasses import dataclass, field
from typing import NamedTuple
from uuid import UUID

from django.apps import apps

from memory.models import Kind, Memory, ScratchEntry

BLANKED, SHORTENED, TITLES = "blanked_messages", "shortened_memories", "titles"


class Blanked(NamedTuple):
    session: str
    message: str
    words: list[str]


class Shortened(NamedTuple):
    memory: Memory  # as it is now
    lost: list[str]


@dataclass
class Forgotten:
    memories: list[Memory] = field(default_factory=list)
    shortened: list[Shortened] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)  # by a model's label, or a store's name
    blanked: list[Blanked] = field(default_factory=list)
    notes: list[ScratchEntry] = field(default_factory=list)
    similar: list[Memory] = field(default_factory=list)  # near a description, and left alone
    is_marked: bool = False  # a running import has been told to leave it out
    own: Ids[int] | None = None  # if set, what went from any other collection is only counted
    receipt_id: UUID | None = None  # of the receipt that an erasure has left

    def shows(self, collection_id: int) -> bool:
        return self.own is None or collection_id in self.own

    @property
    def texts(self) -> list[str]:
        """What went, for a person to read: the facts and parts of facts, or else the words."""
        facts = [memory.text for memory in self.memories if memory.kind != Kind.EXCERPT]
        facts += [text for shortened in self.shortened for text in shortened.lost]
        said = [memory.text for memory in self.memories if memory.kind == Kind.EXCERPT]
        return list(dict.fromkeys([*facts, *said] or [words for blanked in self.blanked for words in blanked.words]))

    @property
    def receipt(self) -> dict[str, int]:
        """Counts by store, and no content."""
        named = {_store_name(label): count for label, count in self.counts.items() if count}
        return {"memories": 0, **dict(sorted(named.items()))}

    @property
    def in_words(self) -> str:
        facts, messages = sum(memory.kind != Kind.EXCERPT for memory in self.memories), self.counts[BLANKED]
        parts = [f"{facts} memor{'y' if facts == 1 else 'ies'}"] * bool(facts)
        cut = len(self.shortened)
        parts += [f"part of {cut} memor{'y' if cut == 1 else 'ies'}"] * bool(cut)
        parts += [f"the words in {messages} message{'s' * (messages != 1)}"] * bool(messages)
        return f"Forgotten: {' and '.join(parts) or 'what was left of it'}."


def _store_name(label: str) -> str:
    return str(apps.get_model(label)._meta.verbose_name_plural).lower().replace(" ", "_") if "." in label else label
