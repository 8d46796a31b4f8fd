"""Finds where else something was said: in messages, tool calls, scratchpads and the log."""

from collections import Counter, defaultdict
from collections.abc import Collection as Ids
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from django.db.models import F, Min, Q, QuerySet

from memory import excerpts, tombstones
from memory.buffers.copies import drop_copies
from memory.models import (
    Collection,
    ConsolidationRun,
    Decision,
    Kind,
    Memory,
    Message,
    Posting,
    Role,
    ScratchEntry,
    Session,
    Source,
    Trigger,
    Usage,
    Verdict,
)
from memory.text.echoes import Closeness, Echoes, is_identifier
from memory.text.sentences import Span
from memory.text.traits import Trait
from memory.tool_calls import change_arguments

Spans = dict[int, list[Span]]  # by message


@dataclass
class Traces:
    echoes: Echoes
    spans: Spans = field(default_factory=lambda: defaultdict(list))
    exposed: dict[int, int] = field(default_factory=dict)  # by session: the first position that had it in view
    answers: set[int] = field(default_factory=set)  # messages
    calls: dict[int, list] = field(default_factory=dict)  # by message: its tool calls, blanked

    def closeness(self, message: Message, *, everywhere: bool) -> Closeness | None:
        if message.role in (Role.ASSISTANT, Role.TOOL):
            if message.pk in self.answers:
                return Closeness.ANSWER
            if message.position >= self.exposed.get(message.session_id, message.position + 1):
                return Closeness.EXPOSED
        if not everywhere:
            return None
        return Closeness.OWN_WORDS if message.role == Role.USER else Closeness.ELSEWHERE


def trace(
    collections: Ids[int], doomed: Sequence[Memory], said: Spans, echoes: Echoes, *, everywhere: bool = True
) -> Traces:
    """`said` are words to go besides the memories'. Without `everywhere`, only replies that were given one count."""
    traces = Traces(echoes)
    for message_id, spans in said.items():
        traces.spans[message_id] += spans
    for source in Source.objects.filter(memory__in=doomed if everywhere else []):
        traces.spans[source.message_id].append(Span(source.start, source.end))
    for memory in doomed:
        for text in {memory.text, memory.summary}:
            echoes.add(text.removeprefix(f"{memory.speaker}: "), _teller(memory, everywhere))
    for text in earlier_texts(doomed):
        echoes.add(text)
    for message in Message.objects.filter(pk__in=list(traces.spans)):
        for span in traces.spans[message.pk]:
            echoes.add(span.of(message.content), message.name if message.role == Role.USER else None)
        _expose(traces, message.session_id, message.position + 1)
        traces.answers.update(_answer_to(message))
    holders = excerpts.covering(traces.spans)
    for usage in Usage.objects.filter(Q(memory__in=doomed) | Q(memory__in=holders)).select_related("reply"):
        _expose(traces, usage.reply.session_id, _turn_start(usage.reply))
        if usage.score and usage.memory_id not in holders:
            traces.answers.add(usage.reply_id)
    echoes.telltales -= _still_told(collections, echoes.telltales, {*holders, *(memory.pk for memory in doomed)})
    _search_messages(collections, traces, everywhere)
    return traces


def _teller(memory: Memory, everywhere: bool) -> str | None:
    is_told = everywhere and memory.kind != Kind.EPISODIC and not memory.traits & Trait.BY_ASSISTANT
    return memory.speaker if is_told else None


def earlier_texts(memories: Sequence[Memory]) -> Iterator[str]:
    """Of their revisions, and of what was merged into them."""
    for text, before in Decision.objects.filter(memory__in=memories).values_list("text", "before__fields__text"):
        yield from (str(found) for found in (text, before) if found is not None)


def _expose(traces: Traces, session_id: int, position: int) -> None:
    traces.exposed[session_id] = min(position, traces.exposed.get(session_id, position))


def _answer_to(message: Message) -> list[int]:
    later = Message.objects.filter(session=message.session_id, position__gt=message.position)
    next_turn = later.filter(role=Role.USER).aggregate(first=Min("position"))["first"]
    return list((later.filter(position__lt=next_turn) if next_turn else later).values_list("pk", flat=True))


def _turn_start(reply: Message) -> int:
    asked = Message.objects.filter(session=reply.session_id, position__lt=reply.position, role=Role.USER)
    return asked.order_by("-position").values_list("position", flat=True).first() or 0


def _still_told(collections: Ids[int], telltales: set[str], going: set[int]) -> set[str]:
    """A name that something else is known about gives nothing away."""
    postings = Posting.objects.filter(collection__in=collections, term__in=telltales).exclude(memory__in=going)
    told = postings.alias(aside=F("memory__traits").bitand(Trait.BY_ASSISTANT | Trait.ONLY_ASKS)).filter(aside=0)
    # An identifier stays only for the sake of another fact.
    found = told.values_list("term", "memory__kind").distinct()
    return {term for term, kind in found if kind != Kind.EXCERPT or not is_identifier(term)}


def _search_messages(collections: Ids[int], traces: Traces, everywhere: bool) -> None:
    """All of the user's, since many are in no index. An agent's own knowledge is followed to any user."""
    reach = Q(session__in=list(traces.exposed))
    messages = Message.objects.filter(reach | Q(session__collection__in=collections) if everywhere else reach)
    echoes = traces.echoes
    for message in messages.only("session", "position", "role", "name", "content", "tool_calls").iterator(2_000):
        if (closeness := traces.closeness(message, everywhere=everywhere)) is None:
            continue
        if echoes.may_be_in(message.content):
            rest = _without(message.content, traces.spans.get(message.pk, []))
            if found := echoes.spans_in(rest, closeness, message.name):
                traces.spans[message.pk] += found
        calls = change_arguments(message.tool_calls, lambda value, near=closeness: echoes.blank_json(value, near))  # type: ignore[misc]
        if calls != message.tool_calls:
            traces.calls[message.pk] = calls


def _without(text: str, spans: list[Span]) -> str:
    """Line breaks keep the offsets, and part what is left of a sentence."""
    for span in spans:
        text = text[: span.start] + "\n" * (span.end - span.start) + text[span.end :]
    return text


def learned_from(traces: Traces, doomed: set[int], cited: set[tuple[int, int]]) -> set[int]:
    """Other facts that rest on words about to go. One that only shares a sentence with a `cited` span stays."""
    sources = Source.objects.filter(message__in=list(traces.spans)).exclude(memory__kind=Kind.EXCERPT)
    found = set()
    for source in sources.exclude(memory__in=doomed).select_related("message"):
        own = Span(source.start, source.end)
        going = [span for span in traces.spans[source.message_id] if (source.message_id, span.start) not in cited]
        words = own.of(source.message.content)
        if any(map(own.overlaps, going)) and traces.echoes.spans_in(words, Closeness.ELSEWHERE, source.message.name):
            found.add(source.memory_id)
    return found


def clear_notes(collections: Ids[int], traces: Traces) -> list[ScratchEntry]:
    entries = ScratchEntry.objects.filter(Q(session__collection__in=collections) | Q(session__in=list(traces.exposed)))
    going = [
        entry
        for entry in entries.select_related("session")
        if traces.echoes.is_in_json([entry.key, entry.value], Closeness.EXPOSED)
    ]
    ScratchEntry.objects.filter(pk__in=[entry.pk for entry in going]).delete()
    return going


def clear_log(collections: Ids[int], echoes: Echoes) -> Counter[str]:
    """Call it once the memories have gone: a decision that only has the text of one that stays, stays."""
    decisions = Decision.objects.filter(run__collection__in=collections)
    going = []
    for key, text, before, current in decisions.values_list("pk", "text", "before__fields", "memory__text").iterator():
        closeness = Closeness.ELSEWHERE if current is None else Closeness.OWN_WORDS
        earlier = [value for name, value in (before or {}).items() if name in ("text", "summary", "tags", "metadata")]
        quotes = text != current and echoes.may_be_in(text) and echoes.spans_in(text, closeness)
        if quotes or any(echoes.is_in_json(value, closeness) for value in earlier):
            going.append(key)
            revisions = [text] * bool(quotes) + [
                old for old in earlier if isinstance(old, str) and echoes.spans_in(old, closeness)
            ]
            tombstones.for_words(
                Collection.objects.get(pk=ConsolidationRun.objects.get(decisions=key).collection_id), revisions
            )
    comments = decisions.filter(run__trigger=Trigger.FEEDBACK).values_list("pk", "reason")
    going += [key for key, comment in comments if echoes.spans_in(comment, Closeness.ELSEWHERE)]
    return Counter(Decision.objects.filter(pk__in=going).delete()[1])


def clear_model_text(sessions: QuerySet[Session], runs: Q) -> Counter[str]:
    """A model may have put the words anywhere in what it wrote after seeing them."""
    by_model = ConsolidationRun.objects.filter(runs).exclude(model="")
    counts = Counter(Decision.objects.filter(run__in=by_model, verdict=Verdict.IGNORE).delete()[1])
    Decision.objects.filter(run__in=by_model).update(
        reason="The model's reason was removed with words that it had seen."
    )
    counts["model_outputs"] = by_model.exclude(raw_output=[]).update(raw_output=[])
    readers = by_model.filter(session__isnull=False).values("session")
    counts["summaries"] = drop_copies(Session.objects.filter(Q(pk__in=sessions) | Q(pk__in=readers)))
    return counts
