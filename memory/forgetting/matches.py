"""Finds, by its words, what a description could refer to: facts, parts of them, and words that were never learned."""

import re
from collections.abc import Collection as Ids
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast

from memory.forgetting.descriptions import Description, Fit
from memory.forgetting.targets import Target
from memory.forgetting.values import Passage, corrections_of, values_of
from memory.models import Collection, Kind, Memory, Message, Posting, Procedure, Role, Source, Status
from memory.store.reads import for_display, older_versions
from memory.text.labels import asks_for_value
from memory.text.parts import Part, by_sentence, choose
from memory.text.sentences import Span, sentences
from memory.text.terms import fold, terms
from memory.text.traits import DATED, is_question
from memory.text.wording import AKIN, MY, Wording, hints

# An earlier request to forget has the description's words, and is not what it describes.
COMMAND = re.compile(r"\b(?:forg[eo]t|delete|remove|erase|wipe|remember|memory|memories)\b")
SEARCHED_TERMS = 4  # the longest of a description's; the text is then read for the rest


@dataclass
class Match:
    target: Target
    text: str  # as it reads alone
    fit: Fit
    is_aside: bool = False  # a question, a command or a reply, which tells nothing itself
    older: list[Memory] = field(default_factory=list)  # the versions that would go with it
    cosine: float = 0

    @property
    def speaker(self) -> str:
        row = self.target.row
        return row.name if isinstance(row, Message) else row.speaker


def find_matches(collections: Ids[int], description: Description, except_messages: Ids[int] = ()) -> list[Match]:
    """The caller is in the tenant's scope."""
    in_facts = [match for fact in _facts_near(collections, description) for match in _in_fact(fact, description)]
    labelled = [Match(Target(memory), memory.text, Fit.HAS_WORDS) for memory in with_label(collections, description)]
    seen = {match.target.row.pk for match in in_facts}
    in_facts += [match for match in labelled if match.target.row.pk not in seen]
    messages = _messages_near(collections, description, except_messages)
    in_messages = _with_values([match for message in messages for match in _in_message(message, description)])
    in_messages += _corrections(in_messages)
    in_facts = _as_current(in_facts, description)
    return distinct([*in_facts, *unlearned(in_messages, in_facts)])


def beyond_doubt(collections: Ids[int], matches: Iterable[Match]) -> Match | None:
    """The one current fact that is what was described and says nothing else, if nothing else could be meant."""
    told = [match for match in matches if match.fit >= Fit.HAS_WORDS and not match.is_aside]
    if len(told) != 1 or told[0].fit != Fit.EXACT or told[0].older:
        return None
    # Where several people speak, "I" and "my" could be any of them.
    is_shared = Collection.objects.filter(pk__in=collections, speakers__len__gt=1)
    return None if told[0].speaker and is_shared.exists() else told[0]


def _facts_near(collections: Ids[int], description: Description) -> QuerySet[Memory]:
    postings = Posting.objects.filter(collection__in=collections)
    facts = Memory.objects.filter(collection__in=collections).exclude(kind=Kind.EXCERPT)
    if description.topic:
        facts = facts.filter(
            pk__in=postings.filter(term__in=description.topic.terms | description.terms).values("memory")
        )
    else:
        for term in sorted(description.terms, key=len)[-SEARCHED_TERMS:]:
            alike = Q(term__startswith=term[:AKIN]) if len(term) >= AKIN else Q(term=term)
            facts = facts.filter(pk__in=postings.filter(alike).values("memory"))
    return for_display(facts).order_by("pk")


def _messages_near(collections: Ids[int], description: Description, except_messages: Ids[int]) -> Iterator[Message]:
    """All of the user's, since some are in no index."""
    messages = Message.objects.filter(session__collection__in=collections, session__incognito=False, listing=False)
    messages = messages.exclude(role=Role.SYSTEM).exclude(pk__in=except_messages).order_by("pk")
    topic = description.topic
    wanted = hints(topic.terms | description.terms if topic else [max(description.terms, key=len)])
    for message in messages.iterator(2_000):
        folded = fold(message.content)
        if any(hint in folded for hint in wanted) and not (message.off_record and COMMAND.search(folded)):
            yield message


def _fitting(text: str, description: Description) -> Iterator[tuple[Part, Fit]]:
    """The smallest parts that fit."""
    for sentence, inner in by_sentence(text):
        if not description.fit(sentence.text):
            continue
        if description.topic:
            clauses = [part for part in inner if description.fit(part.text)]
            # Each item of "I live at 12 Elm Street, Leeds" fits, and the address is all of them.
            chosen = [] if len(clauses) == len(inner) else clauses[:1]
        else:
            chosen = choose(text, inner, _as_said(description, sentence.text))
        for part in chosen or [sentence]:
            yield part, description.fit(part.text) or description.fit(sentence.text)


def _as_said(description: Description, sentence: str) -> frozenset[str]:
    """The sentence's own forms of the description's terms."""
    said = Wording(sentence).terms
    return (description.terms & said) | description.wording.has_loosely(said if description.terms - said else ())


def _in_fact(fact: Memory, description: Description) -> list[Match]:
    start = len(fact.text) - len(fact.text.removeprefix(f"{fact.speaker}: "))
    text = fact.text[start:]
    found = list(_fitting(text, description))
    going = {part.span for part, _ in found}
    # The heading of a list says nothing once all of its lines have gone.
    kept = [span for span in sentences(text) if span not in going and not span.of(text).endswith(":")]
    is_indivisible = fact.is_one_statement and not going.isdisjoint(
        sentences(text)
    )  # such as a question and its answer
    if found and kept and not is_indivisible and not Procedure.objects.filter(memory=fact).exists():
        return [Match(Target(fact, part.span.moved(start)), part.text, min(fit, Fit.HAS_WORDS)) for part, fit in found]
    fit = max((fit for _, fit in found), default=description.fit(text))
    is_plain = len(found) == 1 and not kept and fact.status == Status.ACTIVE
    return [Match(Target(fact), fact.text, fit if is_plain else min(fit, Fit.HAS_WORDS))] if fit else []


def _in_message(message: Message, description: Description) -> Iterator[Match]:
    text = message.content
    whole = set(sentences(text))
    if message.role != Role.USER:
        for span in whole:
            if (fit := _fit_of_reply(span.of(text), description)) >= Fit.HAS_WORDS:
                yield Match(Target(message, span), span.of(text), fit, is_aside=True)
        return
    for part, fit in _fitting(text, description):
        sentence = next(span for span in whole if span.overlaps(part.span)).of(text)
        is_aside = is_question(sentence) or (message.off_record and fit != Fit.EXACT)
        is_plain = part.span in whole and part.text == part.span.of(text)
        yield Match(Target(message, part.span), part.text, fit if is_plain else min(fit, Fit.HAS_WORDS), is_aside)


def _fit_of_reply(sentence: str, description: Description) -> Fit:
    """A question is exact if it asks for the very thing that was described."""
    fit, label = min(description.fit(sentence), Fit.HAS_WORDS), (MY, *description.wording.key)
    is_exact = fit == Fit.HAS_WORDS and asks_for_value(sentence) and Wording(sentence).words[-len(label) :] == label
    return Fit.EXACT if is_exact else fit


def _with_values(matches: list[Match]) -> list[Match]:
    """A question or an announcement stands for the value that followed it."""
    places = [Passage(*match.target) for match in matches]  # type: ignore[arg-type]
    values = values_of(place for place, match in zip(places, matches, strict=True) if match.fit >= Fit.HAS_WORDS)
    for place, match in zip(places, matches, strict=True):
        if value := values.get(place):
            match.text, match.is_aside = f"{match.text} {value.words}", False
            if place.message.role != Role.USER:
                match.target = Target(*value)
    return matches


def _corrections(matches: list[Match]) -> list[Match]:
    told = [Passage(*match.target) for match in matches if match.fit >= Fit.HAS_WORDS and not match.is_aside]  # type: ignore[arg-type]
    return [Match(Target(*said), said.words, Fit.HAS_WORDS) for said in corrections_of(told)]


def unlearned(in_messages: list[Match], in_facts: list[Match]) -> list[Match]:
    """Less the words that one of the facts, or an older version of it, stands for."""
    facts = {memory.pk: match for match in in_facts for memory in (match.target.row, *match.older)}
    sources = Source.objects.filter(memory__in=list(facts)).values_list("message", "start", "end", "memory")
    cited: dict[int, list[tuple[Span, Match]]] = {}
    for message_id, start, end, fact_id in sources:
        cited.setdefault(message_id, []).append((Span(start, end), facts[fact_id]))

    def is_learned(match: Match) -> bool:
        assert match.target.span
        covering = [fact for span, fact in cited.get(match.target.row.pk, ()) if span.overlaps(match.target.span)]
        return any(fact.fit >= min(match.fit, Fit.HAS_WORDS) for fact in covering)

    return [match for match in in_messages if not is_learned(match)]


def _as_current(matches: list[Match], description: Description) -> list[Match]:
    """List each older version under what replaced it. Asking for "where I live" means the present home too."""
    if description.topic or not (description.wording.values or description.is_statement):
        matches = [_successor(match) if match.fit >= Fit.HAS_WORDS else match for match in matches]
    whole = [match for match in matches if match.target.span is None and match.fit >= Fit.HAS_WORDS]
    replacing = set(
        Memory.objects.filter(replaced_by__in=[match.target.row.pk for match in whole])
        .exclude(kind=Kind.EXCERPT)
        .values_list("replaced_by", flat=True)
    )
    for match in whole:
        if match.target.row.pk in replacing:
            match.older = list(Memory.objects.filter(pk__in=older_versions({match.target.row.pk})).order_by("-pk"))
    under_another = {older.pk for match in whole for older in match.older}
    return [match for match in matches if match.target.row.pk not in under_another]


def _successor(match: Match) -> Match:
    memory, seen = match.target.row, set()
    while isinstance(memory, Memory) and memory.replaced_by_id and memory.pk not in seen:
        seen.add(memory.pk)
        memory = for_display(Memory.objects.filter(pk=memory.replaced_by_id)).get()
    return Match(Target(memory), memory.text, Fit.HAS_WORDS) if seen and isinstance(memory, Memory) else match


def distinct(matches: list[Match]) -> list[Match]:
    """One for each statement, since forgetting it takes its other tellings too. A current, whole fact comes first."""

    def precedence(match: Match) -> tuple[bool, bool, bool]:
        row = match.target.row
        return isinstance(row, Message), getattr(row, "status", "") != Status.ACTIVE, match.target.span is not None

    kept: list[Match] = []
    statements, targets = set(), set()
    for match in sorted(matches, key=precedence):
        row = match.target.row
        statement = (match.speaker, Wording(match.text.removeprefix(f"{match.speaker}: ")).key, match.is_aside)
        is_retelling = isinstance(row, Message) and not DATED.search(match.text)
        # Two records under the caller's own ids are two, whatever they say.
        wording = row.fingerprint if isinstance(row, Memory) and row.external_id is None else match.target.id
        if not (is_retelling and statement in statements) and (wording, match.target.span) not in targets:
            kept.append(match)
        statements.add(statement)
        targets.add((wording, match.target.span))
    return kept


def with_label(collections: Ids[int], description: Description) -> list[Memory]:
    """Memories that have the words in a tag, their metadata or their summary, which the keyword index lacks."""
    text = description.wording.text
    word = max(re.findall(r"\w+", text), key=len, default=text)
    memories = Memory.objects.filter(collection__in=collections).exclude(kind=Kind.EXCERPT, metadata={}, tags=[])
    memories = memories.alias(all_tags=Cast("tags", TextField()), all_metadata=Cast("metadata", TextField()))
    names = ("all_tags", "all_metadata", "summary")
    possible = memories.filter(Q(*((f"{name}__icontains", word) for name in names), _connector=Q.OR))
    return [
        memory
        for memory in for_display(possible).order_by("pk")
        if any(
            description.terms <= set(terms(str(label)))
            for label in (memory.summary, *memory.metadata.values(), *(set(memory.tags) - set(memory.shared_tags)))
        )
    ]
