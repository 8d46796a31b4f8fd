"""A fact borrows words from the messages before its own, such as the name for a "he". Those go with their source."""

import re
from collections.abc import Iterator, Mapping

from django.db.models import Q

from memory.forgetting.receipts import Shortened
from memory.forgetting.rewording import reword
from memory.models import TOLD_DIRECTLY, Collection, Decision, Kind, Memory, Message, Posting, Source, Trigger
from memory.text.echoes import BLANK
from memory.text.grammar.lexicon import PERSON
from memory.text.terms import terms
from memory.text.wording import Wording

REACH = 12  # messages after the one that lends its words
WORD = re.compile(r"\w+(?:[-'’.@]\w+)*")


def take_back_lent_words(collection: Collection, blanked: Mapping[Message, list[str]]) -> Iterator[Shortened]:
    """`blanked` has the words that each message has just lost. A word that is still said elsewhere stays."""
    # A short number may be part of a date that was spelt out.
    lost = {
        message: {term for term in Wording(" ".join(words)).values if not re.fullmatch(r"\d{1,4}", term)}
        for message, words in blanked.items()
    }
    for fact in _learned_with(collection, set().union(*lost.values()), {message.session_id for message in lost}):
        lenders = [one for one in lost if one.session_id == fact.session_id]
        near = {term for one in lenders if 0 <= (fact.position or 0) - one.position <= REACH for term in lost[one]}
        lent = near and near - _still_said(fact, near)
        if going := [word for word in _naming_words(fact) if lent.intersection(terms(word))]:
            yield Shortened(reword(fact, _without(fact.text, set(going))), going)


def _learned_with(collection: Collection, having: set[str], session_ids: set[int]) -> list[Memory]:
    """Not facts that were also written or corrected directly, whose words are their own."""
    holding = Posting.objects.filter(collection=collection, term__in=having).values("memory")
    facts = Memory.objects.filter(pk__in=holding, session__in=session_ids, position__isnull=False)
    found = facts.exclude(kind=Kind.EXCERPT).in_bulk()
    worded = Decision.objects.filter(
        Q(run__trigger__in=TOLD_DIRECTLY, message=None) | Q(run__trigger=Trigger.EDIT, before__fields__has_key="text"),
        memory__in=list(found),
    )
    return [found[key] for key in sorted(found.keys() - set(worded.values_list("memory", flat=True)))]


def _naming_words(fact: Memory) -> list[str]:
    """Its subject, names and codes. Without the rest, such as "allergic to" or "grandad", it would say nothing."""
    subject, colon, rest = fact.text.removeprefix(f"{fact.speaker}: ").partition(": ")
    named = [word for word in WORD.findall(rest if colon else subject)[1:] if not (word.islower() and word.isalpha())]
    return [word for word in WORD.findall(subject * bool(colon)) if not re.fullmatch(PERSON, word, re.I)] + named


def _still_said(fact: Memory, wanted: set[str]) -> set[str]:
    said = Posting.objects.filter(collection=fact.collection_id, term__in=wanted, memory__kind=Kind.EXCERPT)
    cited = Source.objects.filter(memory=fact).values_list("message__content", flat=True)
    return {*said.values_list("term", flat=True), *terms(" ".join([fact.speaker, *cited]))}


def _without(text: str, going: set[str]) -> str:
    """The mark stays, or "Osric: hes on warfarin" would seem to be about anyone."""
    marked = WORD.sub(lambda word: BLANK if word[0] in going else word[0], text)
    return re.sub(rf"{re.escape(BLANK)}(?: {re.escape(BLANK)})+", BLANK, marked)
