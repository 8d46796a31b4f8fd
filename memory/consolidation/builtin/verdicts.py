"""From the judge's chances to a verdict. A wrong ending or merge costs more than a missed one. No I/O."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from memory.consolidation.candidates import Judgement
from memory.consolidation.neighbours import topic_of
from memory.consolidation.sorts import is_occasion
from memory.models import Memory, Sort, Status, Verdict
from memory.reader.relations import Chances
from memory.text import homes
from memory.text.dates import PHRASE, is_arranged
from memory.text.employment import leaves_the_employer, stays_a_customer
from memory.text.grammar.content import content
from memory.text.own_work import Act
from memory.text.schedule import closes_something, opens_a_ticket, references
from memory.text.terms import terms
from memory.text.terse import GIVES_A_NAME, NO_NAME
from memory.text.traits import Trait
from memory.text.wording import Wording

VERY_SURE, SURE, DOUBTFUL, POSSIBLE = 0.95, 0.85, 0.5, 0.3  # chances that one fact ends another
SAME = 0.6  # the chance that it repeats or enriches
SAME_IN_OTHER_WORDS = 0.9
MOST_ENDED = 2  # a statement that seems to end more has mostly been misread
ABOUT_SOMEONE = re.compile(r"((?:\S+ ){0,3}\S+): (?:s?he|s?hes|his|her)\b", re.I)
IDENTITY = topic_of("identity")
I_AM_ONE_WORD = re.compile(r"im ([^\W\d_]+)\.?", re.I)
A_JOB = re.compile(r"\bjob\b|\bi work (?:at|for|as)\b", re.I)
PROMISE = f"The assistant {Act.PROMISED}"
TO_DO = content("need must remember remind todo list task soon finally make sure go")
NUMBERED = {"order", "ticket", "invoice", "booking", "case", "issue", "claim", "reference"}


@dataclass(frozen=True)
class Comparison:
    known: Memory  # one of the next two; the other is the candidate
    earlier: Memory
    later: Memory
    chances: Chances
    earlier_says_more: bool = False  # than one thing, so that only a part of it may have ended

    @property
    def candidate(self) -> Memory:
        return self.later if self.known is self.earlier else self.earlier


def may_be_related(earlier: Memory, later: Memory) -> bool:
    """Two occasions never end one another, and are one only on the same day, or as amounts within the hour."""
    if earlier.sort == later.sort == Sort.AMOUNT:
        return abs(later.occurred_at - earlier.occurred_at) < timedelta(hours=1)
    both = is_occasion(earlier) and is_occasion(later)
    return not both or earlier.occurred_at.date() == later.occurred_at.date()


def verdict_on(comparisons: Sequence[Comparison]) -> Judgement:
    """The comparisons come nearest first."""
    comparisons = [pair for pair in comparisons if may_be_related(pair.earlier, pair.later)]
    conflicts = [pair for pair in comparisons if _chance_of_ending(pair) >= POSSIBLE]
    ended = [pair for pair in conflicts if _surely_ends(pair)]
    if sum(pair.known is pair.earlier for pair in ended) > MOST_ENDED:
        ended = [pair for pair in ended if pair.known is pair.later or _is_restated_in(pair.earlier, pair.later)]
    doubted = [pair.known for pair in conflicts if pair not in ended and _chance_of_ending(pair) >= DOUBTFUL]
    if ended:
        reason = f"The reader gives it a chance of {max(map(_chance_of_ending, ended)):.0%} of ending what was known."
        return Judgement(Verdict.SUPERSEDE, reason, [pair.known for pair in ended], doubted=doubted)
    for pair in comparisons:
        if pair.known.status == Status.ACTIVE and (verdict := _sameness(pair)):
            reason = (
                "It says what is already known." if verdict == Verdict.REPEAT else "It adds detail to what is known."
            )
            return Judgement(verdict, reason, [pair.known])
    if doubted:
        return Judgement(
            Verdict.ADD, "It may end what was known, so both are kept until that is settled.", doubted=doubted
        )
    return Judgement(Verdict.ADD, "Nothing known says this or conflicts with it.")


def _chance_of_ending(pair: Comparison) -> float:
    if _ends_by_rule(pair):
        return 1
    if (is_occasion(pair.earlier) and is_occasion(pair.later)) or _are_unrelated(pair.earlier, pair.later):
        return 0
    return max(pair.chances.ends, DOUBTFUL if _is_a_move(pair) else 0)


def _is_a_move(pair: Comparison) -> bool:
    is_about_home = pair.later.topic == IDENTITY and pair.earlier.topic in (IDENTITY, 0)
    return is_about_home and homes.moves_away(_in_full(pair.earlier), _in_full(pair.later))


def _in_full(memory: Memory) -> str:
    return memory.in_full(memory.text.removeprefix(f"{memory.speaker}: "))


def _are_unrelated(earlier: Memory, later: Memory) -> bool:
    """The judge hears news in both: an allergy says nothing of a home, a move of a job, or a sacking of shopping."""
    if homes.are_two_households(earlier.text, later.text) or homes.are_two_households(later.text, earlier.text):
        return True
    if stays_a_customer(earlier.text, later.text) or homes.recalls_a_move(_in_full(earlier), _in_full(later)):
        return True
    if earlier.topic == IDENTITY and later.topic not in (IDENTITY, 0) and _leaves_the_name(earlier.text, later.text):
        return True
    if later.traits & Trait.VITAL and earlier.topic == IDENTITY and homes.LIVES_IN.search(earlier.text):
        return not homes.MOVED_TO.search(later.text)
    return bool(homes.WE_MOVED.search(later.text) and A_JOB.search(earlier.text) and not A_JOB.search(later.text))


def _leaves_the_name(earlier: str, later: str) -> bool:
    """For news on another topic: "names Biscuit" is not theirs, and "im roisin" is no diet."""
    if GIVES_A_NAME.match(later):
        return True
    is_a_name = (
        (said := I_AM_ONE_WORD.fullmatch(earlier)) and not NO_NAME.fullmatch(said[1]) and Wording(earlier).values
    )
    return bool(is_a_name) and "name" not in later.lower() and not content(earlier) & content(later)


def _surely_ends(pair: Comparison) -> bool:
    """A statement mostly ends a fact on its own topic, from another message.

    Anything else takes more, and so does talk between named people, where much only sounds like news.
    """
    earlier, later = pair.earlier, pair.later
    is_mentioned = bool(content(earlier.text) & content(later.text) - content(earlier.speaker))
    on_one_topic = is_mentioned or earlier.topic == later.topic or not (earlier.topic and later.topic)
    places = [(memory.session_id, memory.position) for memory in (earlier, later)]
    together = earlier.position is not None and places[0] == places[1]
    if _ends_by_rule(pair):
        return True
    if together and later.by_agent:
        return False
    if pair.earlier_says_more or _is_another_of_a_series(pair) or _has_another_subject(earlier, later):
        return False
    if earlier.traits & Trait.VITAL:
        return (is_mentioned or "pregnan" in earlier.text.lower()) and pair.chances.ends >= VERY_SURE
    if later.topic != IDENTITY and homes.BARE_MOVE.match(later.text) and homes.LIVES_IN.search(_in_full(earlier)):
        return False  # "moved to postgres for work"
    if not together and _closes_by_its_words(pair):
        return True
    if not (together or later.speaker) and _is_a_move(pair) and homes.is_news_of_a_move(later.text):
        return pair.chances.ends >= (SURE if "," in earlier.text else DOUBTFUL)  # people have one home
    return pair.chances.ends >= (SURE if on_one_topic and not (together or later.speaker) else VERY_SURE)


def _ends_by_rule(pair: Comparison) -> bool:
    return _closes_by_its_number(pair) or _keeps_a_promise(pair) or _leaves_the_employer(pair)


def _leaves_the_employer(pair: Comparison) -> bool:
    is_one_person = pair.earlier.speaker == pair.later.speaker
    return is_one_person and leaves_the_employer(_in_full(pair.earlier), _in_full(pair.later))


def _closes_by_its_number(pair: Comparison) -> bool:
    """As "4471 is resolved" does "I opened ticket 4471"."""
    is_named = references(pair.earlier.text) & references(pair.later.text)
    is_open = opens_a_ticket(pair.earlier.text) or (pair.earlier.by_agent and pair.earlier.sort == Sort.TASK)
    return bool(is_named) and is_open and closes_something(pair.later.text)


def _keeps_a_promise(pair: Comparison) -> bool:
    """As "I've issued the refund" does "I'll refund the $40 by Friday". The judge has not learned such pairs."""
    earlier, later = pair.earlier, pair.later
    if not (earlier.by_agent and later.by_agent and (earlier.sort, later.sort) == (Sort.TASK, Sort.EVENT)):
        return False
    promised, done = (content(PHRASE.sub("", one.text.partition(": ")[2])) - TO_DO for one in (earlier, later))
    first, second = ({term for term in words if not term.isalpha()} for words in (promised, done))
    is_later = (earlier.session_id, earlier.position) != (later.session_id, later.position)
    is_the_same = not (first and second) or bool(first & second)
    shared = Wording(later.text).has_loosely(promised)
    is_kept = len(shared) >= max(2, min(len(promised), len(done)) / 2)
    return is_later and is_the_same and is_kept and earlier.text.startswith(PROMISE)


def _closes_by_its_words(pair: Comparison) -> bool:
    """Tasks and plans are made to end, so less than certainty will do where the later statement names one."""
    earlier, later = pair.earlier, pair.later
    own, told = (content(PHRASE.sub("", memory.text)) - content(memory.speaker) - TO_DO for memory in (earlier, later))
    numbers = references(earlier.text), references(later.text)
    if earlier.sort not in (Sort.TASK, Sort.PLAN) or not own & told or (all(numbers) and numbers[0] != numbers[1]):
        return False
    is_done = later.sort == Sort.EVENT and earlier.sort == Sort.TASK and 2 * len(own & told) >= len(own)
    return is_done or closes_something(later.text) or is_arranged(later.text, later.stated_at)


def _has_another_subject(earlier: Memory, later: Memory) -> bool:
    """One of them is about a person, as in "My son: he drives a crane", whom the other does not mention."""
    first, second = (memory.text.removeprefix(f"{memory.speaker}: ") for memory in (earlier, later))
    return any(
        (led := ABOUT_SOMEONE.match(one)) and not Wording(other).has_loosely(terms(led[1]))
        for one, other in ((first, second), (second, first))
    )


def _is_restated_in(earlier: Memory, later: Memory) -> bool:
    return len(content(earlier.text) & content(later.text)) >= 2


def _is_another_of_a_series(pair: Comparison) -> bool:
    """The same words but for a number that says which one is meant: "Invoice 17 is paid", "Invoice 18 is paid"."""
    first, second = (memory.text.lower().rstrip(".").split() for memory in (pair.earlier, pair.later))
    differing = [place for place, (one, other) in enumerate(zip(first, second, strict=False)) if one != other]
    if len(first) != len(second) or not differing or not re.search(r"\d", first[differing[0]]):
        return False
    opening = first[: differing[0]]
    return (len(opening) == 1 and opening[0] not in ("i'm", "im", "user's", "age")) or bool(
        NUMBERED.intersection(opening[-3:])
    )


def _sameness(pair: Comparison) -> Verdict | None:
    """One wording is about to be dropped, so the words must bear the judge out."""
    chance = pair.chances.repeats + pair.chances.enriches
    new, old = pair.candidate.text, pair.known.text
    first, second = Wording(new), Wording(old)
    is_rearranged = first.words != second.words and sorted(first.words) == sorted(second.words)  # "Ana owes me"
    if chance < SAME or is_rearranged or first.is_negated != second.is_negated:
        return None
    if not (added := content(new) - content(old)):
        return Verdict.REPEAT
    if content(old) < content(new):
        return Verdict.UPDATE
    named = content(" ".join(word for word in new.split()[1:] if not word.islower() or not word.isalpha()))
    is_reworded = pair.chances.repeats >= SAME_IN_OTHER_WORDS and len(added) <= 2 and not added & named
    return Verdict.REPEAT if is_reworded and pair.known is pair.earlier else None
