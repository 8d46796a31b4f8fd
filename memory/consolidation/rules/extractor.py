"""Keeps what people say about themselves, their people, their plans and how they want to be answered."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from memory.consolidation.candidates import Candidate, Transcript
from memory.models import Kind, Memory, Message, Role
from memory.store.graph.extraction import read_graph
from memory.text.dates import find_periods, spell_out
from memory.text.echoes import BLANK, without_blanks
from memory.text.grammar import lexicon as words
from memory.text.grammar.claims import Claim, read_claim
from memory.text.grammar.clauses import Clause, clauses
from memory.text.grammar.worth import PASSING, Worth, is_instruction, weigh

CONFIDENCE = 0.8
CONSEQUENCE = re.compile(
    r"(?:that(?:'s| is| was) why|this is why|because of (?:that|this)|as a result|therefore|so)\b[, ]*", re.I
)
SOMEONE = re.compile(rf"\b(?:my|our) (?:\w+ )?{words.PERSON}\b(?:,? (?-i:[A-Z][a-z]+))?", re.I)
FRAGMENT = re.compile(
    r"(?:(?:correction|sorry|no|actually|i meant?|make that)\W+)+((at|in|on|to|for|with) [^\s,]+(?: [^\s,]+){0,2})",
    re.I,
)
PRONOUN = re.compile(r"(?:he|she)(?P<is>['’]s)?\b|(?P<whose>his|her)\b", re.I)


class RuleExtractor:
    def extract(self, transcript: Transcript) -> list[Candidate]:
        return [
            candidate
            for message in transcript.messages
            if message.role == Role.USER
            for candidate in _from_message(message, transcript.local_time(message), transcript.latest_facts)
        ]


def _from_message(message: Message, now: datetime, latest_facts: dict[str, str]) -> Iterator[Candidate]:
    candidates: list[Candidate] = []
    previous: tuple[Clause, Candidate] | None = None
    someone = ""
    for clause in clauses(message.content):
        if BLANK in clause.text and not (clause := replace(clause, text=without_blanks(clause.text))).text:
            continue
        opener = CONSEQUENCE.match(clause.text)
        text = _with_antecedent(clause.text[opener.end() if opener else 0 :] or clause.text, someone)
        if corrected := _corrected(clause, latest_facts.get(message.name, "").removeprefix(f"{message.name}: ")):
            text, clause = corrected, replace(clause, text=corrected)
        someone = mentioned[0] if (mentioned := SOMEONE.search(text)) else someone
        claim = read_claim(text)
        # "Correction:" is how a change is recognised, so it stays.
        if words.CHANGED.search(clause.opening.lower()) and not claim.changed:
            text, claim = clause.opening + text, replace(claim, changed=True)
        worth = weigh(clause, claim)
        # What is ignored is logged as it was said, with no words from another sentence for forgetting to miss.
        candidate = _candidate(message, clause, clause.text if worth.rejection else text, claim, worth, now)
        if previous and not worth.rejection and _follows_from(message, previous[0], clause):
            candidate.caused_by = cause = previous[1]
            if cause.rejection and len(cause.memory.text.split()) > 3:
                # A reason is worth keeping for the sake of what it explains.
                cause.rejection, cause.memory.importance = "", PASSING
            cause.doubtful = False
        # "Got promoted! I'm a senior analyst."
        candidate.news = bool(
            previous and len(previous[0].text.split()) <= 6 and words.CHANGED.search(previous[0].text.lower())
        )
        candidates.append(candidate)
        previous = clause, candidate
        if not candidate.rejection:
            latest_facts[message.name] = candidate.memory.text
    for candidate in candidates:
        if not candidate.rejection:
            candidate.graph = read_graph(candidate.memory.text, message.name)
        yield candidate


def _corrected(clause: Clause, latest: str) -> str:
    """Completes "Correction: at Cedar" from the fact before it."""
    fragment = FRAGMENT.fullmatch(clause.opening + clause.text)
    kept = re.match(rf"(?:Correction\W+)?(.*) {fragment[2]} \S", latest, re.I) if fragment else None
    return f"{kept[1]} {fragment[1]}" if kept and fragment else ""


def _follows_from(message: Message, before: Clause, clause: Clause) -> bool:
    joint = message.content[before.span.end : clause.span.end].lstrip(", ")
    decides = re.search(
        r"\b(?:i|we)(?:'ve)? (?:\w+ )?(?:\w+ed|chose|went|took|left|quit|bought|sold)\b", clause.text, re.I
    )
    link = CONSEQUENCE.match(joint)
    return bool(link and (decides or not link[0].lower().startswith("so"))) and not (before.asks or before.supposes)


def _with_antecedent(text: str, someone: str) -> str:
    pronoun = PRONOUN.match(text)
    if not (someone and pronoun):
        return text
    return someone + ("'s" if pronoun["whose"] else " is" if pronoun["is"] else "") + text[pronoun.end() :]


def _candidate(message: Message, clause: Clause, text: str, claim: Claim, worth: Worth, now: datetime) -> Candidate:
    happened = bool(re.search(rf"\b{words.PAST_VERB}\b", claim.text))
    ahead = claim.planned or not happened
    period = next(find_periods(text, now, ahead=ahead), None)
    habit = claim.current and not happened and not (period and period.relative)
    is_event = not habit and not claim.single and not claim.ends and (period or not claim.current)
    kind = Kind.PROCEDURAL if is_instruction(claim) else Kind.EPISODIC if is_event else Kind.SEMANTIC
    occurred_at = message.at
    if period and not habit and not period.start <= now < period.end:
        # Noon, so that the day is the same in most time zones.
        occurred_at = period.start.replace(hour=12)
    text = text if habit else spell_out(text, now, ahead=ahead)
    text = (text[0].upper() + text[1:]).rstrip(",;: ")
    memory = Memory(
        text=f"{message.name}: {text}" if message.name else text,
        kind=kind,
        category=worth.category,
        importance=worth.importance,
        confidence=CONFIDENCE,
        occurred_at=occurred_at,
    )
    return Candidate(memory, [(message, clause.span)], doubtful=worth.doubtful, rejection=worth.rejection)
