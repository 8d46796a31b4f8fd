"""Finds where else something was said: in the user's other messages, in replies and in tool calls."""

from collections import defaultdict
from collections.abc import Collection as Ids
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import filterfalse

from django.db.models import OuterRef, Q, Subquery
from django.utils import timezone

from memory.conversations.tool_calls import change_arguments
from memory.forgetting.paraphrases import answers_to, paraphrases_of, unshared_statements
from memory.forgetting.plans import Plan
from memory.forgetting.values import Passage
from memory.models import Collection, Decision, Kind, Memory, Message, Posting, Role, Session, Source, Usage
from memory.store import excerpts
from memory.text.echoes import Closeness, Echoes, is_identifier
from memory.text.parts import Part, narrowest, parts
from memory.text.sentences import Span, sentences
from memory.text.terms import terms
from memory.text.traits import Trait, is_question
from memory.text.wording import Wording

RESTATES = 0.75
READ = ("session", "position", "role", "name", "content", "tool_calls", "at")


@dataclass
class Traces:
    echoes: Echoes
    spans: dict[int, list[Span]] = field(default_factory=lambda: defaultdict(list))  # by message
    calls: dict[int, list] = field(default_factory=dict)  # by message: its tool calls, blanked
    exposed: dict[int, int] = field(default_factory=dict)  # by session: the first position that had it in view
    shared: set[tuple[int, Span]] = field(default_factory=set)  # words that a fact which stays also cites
    since: datetime = field(default_factory=timezone.now)  # when it was first said

    def rest_of(self, message: Message) -> str:
        """Its text without what goes. Line breaks keep the offsets, and part what is left of a sentence."""
        text = message.content
        for span in self.spans.get(message.pk, ()):
            text = text[: span.start] + "\n" * (span.end - span.start) + text[span.end :]
        return text

    def add(self, message: Message, spans: list[Span]) -> None:
        if spans:
            self.spans[message.pk] += spans

    def expose(self, session_id: int, position: int) -> None:
        self.exposed[session_id] = min(position, self.exposed.get(session_id, position))


@dataclass
class Suspects:
    """The messages that may hold it."""

    own: list[Message] = field(default_factory=list)
    replies: list[Message] = field(default_factory=list)  # and system messages
    turns: dict[int, tuple[int, int]] = field(default_factory=dict)  # by message: its session, and where its turn began
    others: set[int] = field(default_factory=set)  # ids of other members' sessions, if it is from a space
    shared_facts: list[Wording] = field(default_factory=list)  # those that go from a space


def trace(collections: Ids[int], plan: Plan, echoes: Echoes, *, everywhere: bool) -> Traces:
    """Without `everywhere` the user's other words stay, as do replies that were not given it."""
    traces = Traces(echoes)
    _note_what_goes(traces, plan, everywhere)
    going = [*plan.memories, *(fact.pk for fact in plan.cuts)]
    given_in = set(Usage.objects.filter(memory__in=going).values_list("reply__session", flat=True))
    # A caller's own model may have been given it too, and repeated it to another member.
    spaces = set(filter(None, Memory.objects.filter(pk__in=going).values_list("collection__space", flat=True)))
    in_its_space = set(Session.objects.filter(collection__space__in=spaces).values_list("pk", flat=True))
    reading = _read(collections, traces, given_in | in_its_space)
    if spaces:
        own = Session.objects.filter(collection__in=collections).values_list("pk", flat=True)
        reading.others = (given_in | in_its_space) - set(own)
        shared = Memory.objects.filter(pk__in=plan.memories, collection__space__isnull=False).exclude(kind=Kind.EXCERPT)
        reading.shared_facts = [Wording(text) for text in shared.values_list("text", flat=True)]
    peers = Collection.objects.filter(space__in=spaces).values_list("pk", flat=True)
    learned = _cited_by_others(reading.own, going)
    for message in reading.own if everywhere else ():
        traces.add(message, echoes.tellings_in(traces.rest_of(message), message.name, message.at))
        _add_unlearned(traces, message, echoes.mentions_in(traces.rest_of(message), message.name), learned)
    echoes.spare(_still_told([*collections, *peers], plan, traces, reading.own, going))
    for message in reading.own if everywhere else ():
        traces.add(message, echoes.identifiers_in(traces.rest_of(message)))
        asked = echoes.questions_in(traces.rest_of(message), message.name, is_later=message.at >= traces.since)
        _add_unlearned(traces, message, asked, learned)
    recalled_in = _note_usages(traces, going)
    _search_replies(traces, reading, recalled_in, everywhere)
    if everywhere:
        _add_paraphrases(traces, plan, reading, recalled_in)
    for question in plan.questions:
        traces.add(question.message, [question.span])
    return traces


def _note_what_goes(traces: Traces, plan: Plan, everywhere: bool) -> None:
    echoes = traces.echoes
    for memory in plan.memories.values():
        traces.since = min(traces.since, memory.valid_from)
        # An undated episode, such as "I went running", may happen many times.
        is_repeatable = memory.kind == Kind.EPISODIC and not memory.traits & Trait.DATED
        is_told = everywhere and not is_repeatable and not memory.traits & Trait.BY_ASSISTANT
        for text in {memory.text, memory.summary}:
            echoes.add(text.removeprefix(f"{memory.speaker}: "), memory.speaker if is_told else None, memory.stated_at)
    for text in _earlier_texts(plan.memories):
        echoes.add(text)
    for fact, going in plan.cuts.items():
        traces.since = min(traces.since, fact.valid_from)
        for part in going:
            echoes.add_part(part.text.removeprefix(f"{fact.speaker}: "), part.span.of(fact.text), fact.speaker)
    for said in (*plan.said, *(_cited_words(traces, plan) if everywhere else ())):
        message = said.message
        traces.since = min(traces.since, message.at)
        traces.add(message, [said.span])
        speaker = message.name if message.role == Role.USER and everywhere else None
        if item := next((part for part in parts(message.content) if _is_item(part, said)), None):
            echoes.add_part(item.text, said.words, speaker, message.at)
        else:
            echoes.add(said.words, speaker, message.at)


def _is_item(part: Part, said: Passage) -> bool:
    return part.span == said.span and part.text != said.words


def _earlier_texts(memories: Ids[int]) -> Iterator[str]:
    """Of their revisions, and of what was merged into them."""
    for text, before in Decision.objects.filter(memory__in=memories).values_list("text", "before__fields__text"):
        yield from (str(found) for found in (text, before) if found is not None)


def _cited_words(traces: Traces, plan: Plan) -> Iterator[Passage]:
    """What the memories came from. Of words that also told something which stays, only their own part if it has one."""
    cuts = {fact.pk: [part.span.of(fact.text) for part in going] for fact, going in plan.cuts.items()}
    sources = list(Source.objects.filter(memory__in=[*plan.memories, *cuts]).select_related("message"))
    learned = _cited_by_others([source.message for source in sources], list(plan.memories))
    for source in sources:
        said, memory = Passage(source.message, Span(source.start, source.end)), plan.memories.get(source.memory_id)
        if memory is None:
            yield from (part for words in cuts[source.memory_id] for part in _narrowed(said, words))
        elif memory.kind != Kind.EXCERPT and any(map(said.span.overlaps, learned[source.message_id])):
            for part in _narrowed(said, memory.text) or [said]:
                traces.shared.add((source.message_id, part.span))
                yield part
        else:
            yield said


def _narrowed(said: Passage, words: str) -> list[Passage]:
    wanted = Wording(words)
    found = narrowest(said.words, wanted.values or wanted.terms)
    return [Passage(said.message, part.span.moved(said.span.start)) for part in found]


def _cited_by_others(messages: list[Message], going: list[int]) -> dict[int, list[Span]]:
    """By message: the words that the other facts rest on."""
    sources = Source.objects.filter(message__in=[message.pk for message in messages]).exclude(memory__in=going)
    cited = defaultdict(list)
    for message_id, *span in sources.exclude(memory__kind=Kind.EXCERPT).values_list("message", "start", "end"):
        cited[message_id].append(Span(*span))
    return cited


def _add_unlearned(traces: Traces, message: Message, spans: list[Span], learned: dict[int, list[Span]]) -> None:
    """A sentence from which another fact was learned is that fact's, and goes when it does."""
    traces.add(message, [span for span in spans if not any(map(span.overlaps, learned[message.pk]))])


def _read(collections: Ids[int], traces: Traces, given_in: Ids[int]) -> Suspects:
    """All of the user's messages, since many are in no index. An agent's own knowledge is followed to any user."""
    reading, turn = Suspects(), (0, 0)
    messages = Message.objects.filter(Q(session__collection__in=collections) | Q(session__in=given_in))
    rows = messages.order_by("session", "position").values_list("pk", "session__collection", *READ)
    for key, collection_id, session_id, position, role, name, content, calls, at in rows.iterator(2_000):
        if role == Role.USER or session_id != turn[0]:
            turn = session_id, position
        if key in traces.spans or calls or traces.echoes.may_be_in(content):
            message = Message(
                pk=key, session_id=session_id, position=position, role=role, name=name, content=content, at=at
            )
            message.tool_calls, reading.turns[key] = calls, turn
            if role != Role.USER:
                reading.replies.append(message)
            elif collection_id in collections:
                reading.own.append(message)
    return reading


def _still_told(collections: Ids[int], plan: Plan, traces: Traces, own: list[Message], going: list[int]) -> set[str]:
    """Its values that other facts, or the user's other statements, have too. An identifier stays only for a fact."""
    postings = Posting.objects.filter(collection__in=collections, term__in=traces.echoes.values)
    told = set(postings.exclude(memory__in=going).exclude(memory__kind=Kind.EXCERPT).values_list("term", flat=True))
    told.update(term for fact in plan.cuts for term in terms(plan.rest_of(fact)))
    for rest in map(traces.rest_of, own):
        statements = (span.of(rest) for span in sentences(rest) if not is_question(span.of(rest)))
        told.update(filterfalse(is_identifier, terms(" ".join(statements))))
    return told


def _search_replies(traces: Traces, reading: Suspects, recalled_in: set[int], everywhere: bool) -> None:
    answered: dict[tuple[int, int], int] = {}  # by turn: the position after which it answers what goes
    for message in (*reading.replies, *reading.own):
        if message.pk in traces.spans:
            traces.expose(message.session_id, message.position + 1)
            turn = reading.turns[message.pk]
            answered[turn] = min(message.position, answered.get(turn, message.position))
    for message in reading.replies:
        closeness = Closeness.ELSEWHERE if everywhere else None
        is_exposed = message.position >= traces.exposed.get(message.session_id, message.position + 1)
        if is_exposed and message.role != Role.SYSTEM:
            is_answer = message.position > answered.get(reading.turns[message.pk], message.position)
            closeness = Closeness.ANSWER if is_answer or message.pk in recalled_in else Closeness.EXPOSED
        if message.session_id in reading.others:
            # A member's description is never sought in another's conversation.
            _search_reply(traces, message, closeness or Closeness.ELSEWHERE, traces.echoes.undescribed())
            traces.add(message, _restatements(traces.rest_of(message), reading.shared_facts))
        elif closeness is not None:
            _search_reply(traces, message, closeness, traces.echoes)


def _restatements(text: str, facts: list[Wording]) -> list[Span]:
    """The sentences with nearly all the terms of one of the facts."""
    said = [(span, set(terms(span.of(text)))) for span in sentences(text)]
    return [
        span
        for span, own in said
        if any(len(fact.terms & own) >= max(RESTATES * len(fact.terms), 2) and fact.values <= own for fact in facts)
    ]


def _add_paraphrases(traces: Traces, plan: Plan, reading: Suspects, recalled_in: set[int]) -> None:
    told = [message for message in reading.own if message.pk in traces.spans]
    emptied = {message.pk: traces.spans[message.pk] for message in told if not terms(traces.rest_of(message))}
    direct = answers_to(told)
    answers = (recalled_in | direct) - traces.spans.keys()
    reworded = paraphrases_of([*plan.memories, *excerpts.covering(emptied)], answers)
    for reply_id, span in [*reworded, *unshared_statements(direct & answers)]:
        traces.spans[reply_id].append(span)


def _note_usages(traces: Traces, going: list[int]) -> set[int]:
    """Exposes the turns that were given it. Returns the replies for which it was recalled."""
    holders = excerpts.covering(traces.spans)
    asked = Message.objects.filter(session=OuterRef("reply__session"), position__lt=OuterRef("reply__position"))
    turn_start = Subquery(asked.filter(role=Role.USER).order_by("-position").values("position")[:1])
    usages = Usage.objects.filter(memory__in=[*going, *holders]).annotate(start=turn_start)
    recalled_in = set()
    for memory_id, score, reply_id, session_id, start in usages.values_list(
        "memory", "score", "reply", "reply__session", "start"
    ):
        traces.expose(session_id, start or 0)
        if score and memory_id not in holders:
            recalled_in.add(reply_id)
    return recalled_in


def _search_reply(traces: Traces, reply: Message, closeness: Closeness, echoes: Echoes) -> None:
    traces.add(reply, echoes.spans_in(traces.rest_of(reply), closeness))
    calls = change_arguments(reply.tool_calls, lambda value: echoes.blank_json(value, closeness))
    if calls != reply.tool_calls:
        traces.calls[reply.pk] = calls


def add_facts_resting_on(traces: Traces, plan: Plan) -> bool:
    """Adds to the plan the other facts, or their parts, that were learned from words about to go. False if none was."""
    sources = Source.objects.filter(message__in=list(traces.spans)).exclude(memory__kind=Kind.EXCERPT)
    whole, has_grown = set(), False
    for source in sources.exclude(memory__in=plan.memories).select_related("message"):
        own = Span(source.start, source.end)
        for span in filter(own.overlaps, traces.spans[source.message_id]):
            if (source.message_id, span) in traces.shared:
                continue
            if span.start <= own.start and own.end <= span.end:
                whole.add(source.memory_id)
            else:
                fact = Memory.objects.get(pk=source.memory_id)
                has_grown |= plan.take_words_from(fact, span.of(source.message.content))
    plan.take(whole)
    return has_grown or bool(whole)
