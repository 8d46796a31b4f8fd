"""Turns what is stored into items for the blocks."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import tzinfo

from django.db.models import F, Q
from django.db.models.functions import Substr

from agents.models import Agent
from memory.context.blocks import Cited, Item
from memory.models import Kind, Procedure, ScratchEntry, Source
from memory.recall import Hit
from memory.text.secrets import safe_for_prompt
from memory.text.sentences import Span, sentences
from memory.text.traits import Trait, is_vital


def from_hits(hits: Sequence[Hit], time_zone: tzinfo) -> list[Item]:
    """The caller is in the tenant's scope."""
    # A fact that was edited or told again later no longer says just what its older sources do.
    sources = Source.objects.filter(
        Q(memory__kind=Kind.EXCERPT) | Q(message__at__gte=F("memory__stated_at")),
        memory__in=[hit.memory.pk for hit in hits],
    ).annotate(words=Substr("message__content", F("start") + 1, F("end") - F("start")))
    cited = defaultdict(list)
    for memory_id, message_id, start, end, words in sources.values_list("memory", "message", "start", "end", "words"):
        cited[memory_id].append(Cited(message_id, Span(start, end), words))
    return [_from_hit(hit, cited[hit.memory.pk], time_zone) for hit in hits]


def _from_hit(hit: Hit, cited: list[Cited], time_zone: tzinfo) -> Item:
    memory = hit.memory
    is_excerpt = memory.kind == Kind.EXCERPT
    speaker = memory.speaker if is_excerpt or memory.speaker not in memory.text else ""
    return Item(
        text=memory.text,
        label=memory.occurred_at.astimezone(time_zone).date().isoformat() + (", outdated" if memory.outdated else ""),
        speaker=speaker or ("assistant" if memory.traits & Trait.BY_ASSISTANT else ""),
        summary=memory.summary,
        verbatim=is_excerpt and bool(cited),
        outdated=memory.outdated,
        cited=cited,
        identity=memory.fingerprint,
        subject=hit,
    )


def screened(items: Iterable[Item], agent: Agent) -> list[Item]:
    """As the agent's model may see them: without secrets, or sentences that may hold one."""
    return [_screened(item) if agent.mask_secrets else item for item in items]


def _screened(item: Item) -> Item:
    text, summary = safe_for_prompt(item.text), item.summary and safe_for_prompt(item.summary)
    if (text, summary) == (item.text, item.summary):
        return item
    # Its citations' positions no longer fit its text.
    return replace(item, text=text, summary=summary, verbatim=False, cited=())


def vital_part(item: Item) -> Item:
    """Of an excerpt, a profile needs only the sentence that put it there."""
    span = next((span for span in sentences(item.text) if is_vital(span.of(item.text))), None)
    if not item.verbatim or item.subject.memory.pinned or span is None or span.of(item.text) == item.text:
        return item
    message, (start, _), _ = item.cited[0]
    words = span.of(item.text)
    return replace(
        item, text=words, identity=0, cited=[Cited(message, Span(start + span.start, start + span.end), words)]
    )


def from_procedure(procedure: Procedure) -> Item:
    record = f"worked {procedure.successes} of {procedure.runs} times, in {procedure.mean_duration_ms / 1000:.1f} s"
    return Item(
        f"{procedure.memory.text} ({record})", procedure.memory.occurred_at.date().isoformat(), subject=procedure
    )


def from_entry(entry: ScratchEntry) -> Item:
    return Item(f"{entry.key} = {json.dumps(entry.value, ensure_ascii=False)}")
