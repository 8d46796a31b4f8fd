"""Decides whether a new statement repeats, enriches or replaces what is known. No I/O."""

import re
from collections.abc import Callable, Sequence

from memory.consolidation.candidates import Judgement, Meanings, Neighbour
from memory.consolidation.rules.statements import PLAIN_FACT, Pair, Statement
from memory.models import Kind, Memory, Verdict
from memory.text.grammar import lexicon as words
from memory.text.grammar.claims import SELF
from memory.text.grammar.content import content
from memory.text.grammar.patterns import REASON

SAME_STATEMENT = 0.75  # cosines of whole statements
SAME_IN_OTHER_WORDS = 0.85
SAME_MATTER = 0.58
SAME_TOPIC = 0.45
SAME_SORT = 0.35  # cosines of values
SAME_THING = 0.55
# Several of each are the rule, so "now" adds one rather than swaps it.
MANY_VALUED = {
    "like",
    "have",
    "allergy",
    "speak",
    "know",
    "play",
    "learn",
    "plan",
    "end",
    "eat",
    "collect",
    "need",
    "read",
}


def verdict_on(memory: Memory, neighbours: Sequence[Neighbour], meanings: Meanings, *, news: bool = False) -> Judgement:
    new = Statement(memory, news=news)
    pairs = [
        Pair(new, Statement(neighbour.memory), neighbour.similarity, meanings)
        for neighbour in sorted(neighbours, key=lambda neighbour: -neighbour.similarity)
        if neighbour.memory.speaker == memory.speaker or not (neighbour.memory.speaker and memory.speaker)
    ]
    for pair in pairs:
        if _enriches(pair.new, pair.old) and _agrees(pair):
            return Judgement(Verdict.UPDATE, "It adds detail to what is known.", [pair.old.memory])
        if _repeats(pair):
            return Judgement(Verdict.REPEAT, "It says what is already known.", [pair.old.memory])
    # An event stays true, unless it began something that can end.
    standing = [pair for pair in pairs if pair.old.is_standing and not (new.is_musing or pair.old.is_musing)]
    for reason, conflicts, every in CONFLICTS:
        if targets := [pair.old.memory for pair in standing if conflicts(pair)]:
            return Judgement(Verdict.SUPERSEDE, reason, targets if every else targets[:1])
    return Judgement(Verdict.ADD, "Nothing known says this or conflicts with it.")


def _agrees(pair: Pair) -> bool:
    new, old = pair.new, pair.old
    events = Kind.EPISODIC in (new.memory.kind, old.memory.kind) and not new.claim.single
    same_day = new.memory.occurred_at.date() == old.memory.occurred_at.date()
    return new.claim.denied == old.claim.denied and new.claim.current == old.claim.current and (same_day or not events)


def _enriches(longer: Statement, shorter: Statement) -> bool:
    """Only a phrase at the end does: "a dog called Rex" enriches "a dog", unlike "table tennis" and "tennis"."""
    first, second = longer.claim, shorter.claim
    extended = re.match(rf"{re.escape(second.value)},? (?:{words.PREPOSITION}|who|that)\b", first.value)
    same = (first.subject, first.attribute) == (second.subject, second.attribute)
    return (
        bool(same and shorter.value and extended and shorter.words < longer.words | shorter.value)
        and longer.value > shorter.value
    )


def _repeats(pair: Pair) -> bool:
    new, old = pair.new, pair.old
    if not _agrees(pair) or pair.differing_shapes() or pair.other_subject or new.claim.ends != old.claim.ends:
        return False
    roles_differ = new.claim.subject != old.claim.subject and "me" in f"{new.claim.text} {old.claim.text}".split()
    if roles_differ or not pair.same_arrangement:
        return False
    gives_a_reason = "because" in new.claim.text
    if pair.same_attribute and new.value and pair.same_value and new.value <= old.value and not gives_a_reason:
        return True
    if _enriches(old, new):
        return True
    # Word order matters between other people: "Ana pays Bo". It does not in "my dog is Rex".
    if not (new.words and all(re.search(r"\b(i|my|me|we|our|user)\b", side.claim.text) for side in (new, old))):
        return False
    if new.words == old.words:
        return pair.similarity >= SAME_STATEMENT
    only_verbs_differ = (new.words ^ old.words) <= _verbs(new) | _verbs(old)
    return only_verbs_differ and pair.similarity >= SAME_IN_OTHER_WORDS and new.claim.subject == old.claim.subject


def _verbs(statement: Statement) -> set[str]:
    """What is left of a statement without its subject, its value and any reason."""
    own = content(REASON.sub("", statement.claim.text))
    return own - statement.value - content(statement.claim.subject) if statement.claim.current else set()


def _has_another_value(pair: Pair) -> bool:
    new, old = pair.new.claim, pair.old.claim
    if not (new.current and old.current) or new.denied or old.denied or new.added:
        return False
    if new.subject == old.subject and new.attribute == "occupation" and old.attribute == "employer":
        return bool(re.fullmatch(words.OUT_OF_WORK, new.value))
    return pair.same_attribute and new.single and old.single and not pair.same_value


def _says_the_opposite(pair: Pair) -> bool:
    new, old = pair.new, pair.old
    if new.claim.denied == old.claim.denied or not (new.claim.current and old.claim.current):
        return False
    denial, assertion = (new, old) if new.claim.denied else (old, new)
    if not pair.same_attribute:
        # Taking up again what had ended.
        return (
            bool(old.claim.ends)
            and new.claim.subject == old.claim.subject
            and new.claim.changed
            and _names(old.claim.ends, new)
        )
    # "I don't eat meat" denies "I eat meat daily"; "I don't like black tea" leaves "I like tea" alone.
    return denial.value <= assertion.value or (
        bool(assertion.value) and assertion.value <= denial.value and new.claim.changed
    )


def _names(phrase: str, statement: Statement) -> bool:
    """Whether the phrase's thing is in the statement, and is not another of its kind."""
    core = re.split(rf",| (?:{words.PREPOSITION}|and|but|when|cold|last|this|over)\b", phrase)[0]
    wanted = content(core)
    generic = content(
        "job work working membership subscription plan account class lessons taking using going playing doing"
    )
    if wanted <= generic:
        wanted = content(phrase)
    wanted = wanted - generic or wanted
    if wanted and wanted <= statement.words:
        return True
    if statement.value and statement.value <= wanted:
        return True
    *before, head = core.split() or [""]
    contrast = re.search(
        rf"\b(?!(?:an?|the|my|our|{words.PREPOSITION})\b)\w+ {re.escape(head)}\b", statement.claim.value
    )
    return (
        bool(content(head) - generic)
        and content(head) <= statement.value
        and not (contrast and content(" ".join(before)))
    )


def _ends_it(pair: Pair) -> bool:
    new, old = pair.new.claim, pair.old.claim
    used_to = bool(re.search(r"anymore|no longer", new.text))
    goes_without = (
        new.denied
        and new.current
        and (used_to or (new.attribute in ("need", "have", "use") and pair.new.value == pair.old.value))
    )
    gone = new.ends or (new.value or new.attribute if goes_without else "")
    if (
        not gone
        or new.planned
        or len(pair.old.words) > 2 * PLAIN_FACT
        or old.denied
        or pair.other_subject
        or not pair.old.is_standing
    ):
        return False
    if old.attribute in ("like", "allergy") and not (used_to or re.search(r"\b(?:off|over|done with|out)\b", new.text)):
        return False  # one can give a thing up and go on liking it
    about_it = bool(content(old.subject)) and content(old.subject) <= content(gone)
    is_anothers = pair.old.people - pair.new.people and old.subject != SELF
    is_mine_too = pair.new.people - pair.old.people and new.subject != SELF
    if not about_it and (is_anothers or is_mine_too):
        return False
    return _names(gone, pair.old) or (
        used_to and new.subject == old.subject and pair.similarity >= SAME_MATTER and not pair.contrasts
    )


def _ends_fact_of_same_category(pair: Pair) -> bool:
    """Selling "my car" ends driving a Corolla, and quitting "my job" ends working somewhere."""
    new, old = pair.new.claim, pair.old.claim
    if not new.ends or new.subject != old.subject or old.denied or not old.current or old.attribute == "like":
        return False
    general = {"employer": r"(?:my |the )?(?:job|company)$", "drive": r"(?:my |the |our )car$"}
    if old.attribute in general:
        return bool(re.match(general[old.attribute], new.ends))
    return (
        not (content(new.ends) & pair.old.value)
        and pair.are_plain
        and pair.alike(new.ends) >= SAME_THING
        and pair.similarity >= SAME_TOPIC
        and old.attribute != "have"
    )


def _changes_a_detail(pair: Pair) -> bool:
    """The same thing with another date, amount or name."""
    new, old = pair.new, pair.old
    differing = pair.differing_shapes()
    if not differing or not pair.are_assertions or new.claim.attribute in ("like", "allergy"):
        return False
    both_about_self = new.claim.subject == old.claim.subject == SELF and not (new.people and old.people)
    if new.people != old.people and not both_about_self:
        return False
    if new.claim.changed:
        shared = (new.frame & old.frame) | (new.shapes.get("name", set()) & old.shapes.get("name", set()))
        is_one_more = differing == {"name"} and new.claim.attribute in MANY_VALUED
        share_needed = 1 / 3 if pair.are_plain else 2 / 3
        is_the_same_thing = bool(shared) and len(shared) >= len(old.frame) * share_needed
        return is_the_same_thing and pair.similarity >= SAME_TOPIC and not is_one_more
    if not (pair.same_attribute and new.claim.current and old.claim.current and new.frame == old.frame):
        return False
    if re.search(r"\b(?:is|are)\b", new.claim.text) and new.claim.subject == SELF and new.claim.attribute != "be":
        return not (re.search(rf"\b{words.COMPANION}s?\b", new.claim.text) and differing == {"name"})
    # A count or a time of day, as opposed to a label such as "room 4" or "a 5 year old".
    counted = re.search(rf"(?<!\ba )(?<!\ban )(?:\b\d[\d.,]*|\b{words.NUMBER}) ?[a-z]|\bat \d", new.claim.value)
    return differing == {"number"} and bool(counted) and not re.search(r"\ban? .*\bat \d", new.claim.value)


def _is_announced_as_its_successor(pair: Pair) -> bool:
    new, old = pair.new.claim, pair.old.claim
    if not (new.changed and new.current and old.current and pair.are_assertions and pair.are_plain) or pair.same_value:
        return False
    if not new.subject or new.subject != old.subject or "name" in (new.attribute, old.attribute):
        return False
    similar = pair.alike(new.value) >= SAME_SORT
    if new.instruction or old.instruction:
        return pair.similarity >= SAME_TOPIC - 0.05 and (similar or new.instruction == old.instruction)
    if new.switched or "instead" in new.text:
        return old.attribute not in ("allergy", "home") and (similar or pair.similarity >= SAME_TOPIC)
    # "I am" takes anything, so only "a …", "on …" and the like can follow one another.
    if new.attribute == "be" and not all(re.match(r"(?:an?|the|on|in|at) ", side.value) for side in (new, old)):
        return False
    is_news = pair.new.is_strong_news or new.attribute != "be"
    return pair.same_attribute and new.attribute not in MANY_VALUED and is_news and (similar or pair.similarity >= 0.5)


def _is_news_on_the_same_matter(pair: Pair) -> bool:
    """Whatever the grammar: it announces a change to a plain fact that is close in meaning."""
    new, old = pair.new, pair.old
    if (
        not (new.is_strong_news and pair.are_plain and new.claim.subject and old.claim.subject)
        or old.words <= new.words
    ):
        return False
    if (
        new.claim.added
        or (new.claim.planned and not old.claim.instruction)
        or new.people != old.people
        or pair.other_subject
    ):
        return False
    if old.claim.denied or not old.claim.current or old.claim.attribute in ("like", "allergy", "name"):
        return False
    if new.claim.attribute in ("like", "allergy") or (pair.same_attribute and new.claim.attribute in MANY_VALUED):
        return False
    if not (
        new.claim.current or re.search(r"\b(?:switch|chang|swapp|mov|upgrad)ed (?:my|our|to|all)\b", new.claim.text)
    ):
        return False
    needed = SAME_TOPIC if new.words & old.words else SAME_MATTER
    return pair.similarity >= needed and not (new.claim.denied and pair.contrasts)


# The reason to give, the test, and whether it retires every match or only the closest.
CONFLICTS: list[tuple[str, Callable[[Pair], bool], bool]] = [
    ("It gives another value for something that has one at a time.", _has_another_value, True),
    ("It says the opposite.", _says_the_opposite, True),
    ("It says that this is over.", _ends_it, True),
    ("It changes a date, an amount or a name.", _changes_a_detail, False),
    ("It is worded as a change to this.", _is_announced_as_its_successor, False),
    ("It announces a change in the same matter.", _is_news_on_the_same_matter, False),
    ("It says that something of this kind is over.", _ends_fact_of_same_category, False),
]
