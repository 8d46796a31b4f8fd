"""Loads what the admin's pages show to lead from a memory to its message and its decision, and back."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.urls import reverse

from memory.consolidation.runs import with_comparisons
from memory.models import Decision, Message, Source, Verdict

AROUND, LONGEST = 160, 600  # characters


@dataclass(frozen=True)
class Quote:
    """Some words of a message, with those around them."""

    message: Message
    before: str
    words: str
    after: str

    @property
    def address(self) -> str:
        return address_in_transcript(self.message)


def address_in_transcript(message: Message) -> str:
    session = reverse("admin:memory_session_change", args=[message.session_id])
    return f"{session}?at={message.position}#m{message.pk}"


def quote(message: Message, start: int, end: int) -> Quote:
    text, end = message.content, min(end, start + LONGEST)
    before = "…" * (start > AROUND) + text[max(start - AROUND, 0) : start]
    return Quote(message, before, text[start:end], text[end : end + AROUND] + "…" * (len(text) > end + AROUND))


def quotes_of(memories: Iterable[int]) -> dict[int, list[Quote]]:
    """By memory, the earliest first."""
    quotes = defaultdict(list)
    sources = Source.objects.filter(memory__in=memories, message__session__incognito=False)
    for source in sources.select_related("message").order_by("pk"):
        quotes[source.memory_id].append(quote(source.message, source.start, source.end))
    return quotes


def with_messages(decisions: QuerySet[Decision]) -> QuerySet[Decision]:
    return decisions.select_related("message", "run").defer("run__raw_output")


def explained(decisions: Iterable[Decision]) -> list[Any]:
    """Adds `replaced`, `quote` and `may_undo` to decisions that were loaded `with_messages`."""
    loaded: list[Any] = with_comparisons(list(decisions))
    for decision in loaded:
        decision.quote = decision.message and quote(decision.message, decision.start, decision.end)
        decision.may_undo = bool(decision.memory_id) and decision.verdict != Verdict.IGNORE and not decision.undone_at
    return loaded


def beside(messages: Iterable[Message], decisions: Iterable[Decision]) -> list[tuple[Message | None, list[Decision]]]:
    """Each message with its decisions, and then those of none of these messages."""
    by_message = defaultdict(list)
    for decision in decisions:
        by_message[decision.message_id].append(decision)
    rows: list[tuple[Message | None, list[Decision]]] = [(said, by_message.pop(said.pk, [])) for said in messages]
    others = [decision for left in by_message.values() for decision in left]
    return rows + [(None, others)] * bool(others)
