"""Finds what an agent promised, decided and did, in its replies and in its tools' results."""

import json
import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from memory.text.blocks import OUR_BLOCKS
from memory.text.sentences import Span, sentences
from memory.text.terms import terms
from memory.text.traits import is_question


class Act(StrEnum):
    PROMISED = "promised"
    DECIDED = "decided"
    DID = "reported"


class Deed(NamedTuple):
    act: Act
    span: Span
    text: str


def _any_of(words: str) -> str:
    return "(?:" + "|".join(word.replace("_", " ") for word in words.split()) + r")\b"


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source.replace("'", "['’]"), re.I)


LONGEST, MOST, READ = 400, 6, 20_000  # characters of a sentence; deeds in a reply; characters of a reply
ADVERBS = r"(?:(?:also|just|now|already|then|all|since|\w+ly(?<!pply)(?<!eply)|(?:gone|went|go) ahead and) )*"
WE = r"\b(?:I|we)"
WILL = r"(?:'ll| will| shall|(?:'m| am|'re| are) going to)"
# Any verb in the past tells of something done, except those of looking, thinking, speaking and failing.
CHANGES_NOTHING = _any_of(
    """look(?:ed)? check(?:ed)?(?!_you) search(?:ed)? review(?:ed)? noticed spotted scanned skimmed inspected examined
    compared counted calculated traced tested verified grepped profiled measured listed pulled_up browsed fetched
    located identified reproduced tried attempted failed missed assumed guessed wanted needed hoped expected wondered
    considered realised realized noted mentioned explained asked suggested recommended described summari[sz]ed
    mixed combed
    started used liked loved enjoyed received worked walked double-checked based depending related interested
    opened_(?:the|your)_(?:file|attachment|link|page|log) need indeed feed speed proceed exceed unfortunately
    limited supported required allowed designed called located named covered included excluded caused pleased"""
)
IRREGULAR = _any_of(
    "sent resent set put made took taken gave given built rebuilt wrote written rewrote rewritten paid froze frozen"
    " split cut bought brought reset threw thrown tore torn spun withdrew withdrawn shut sped swept undid undone"
)
DONE = rf"(?!{CHANGES_NOTHING})(?:[\w-]{{2,}}ed\b|{IRREGULAR})"
# These are promises even with no day.
OWED = _any_of(
    """refund credit reimburse waive honou?r ship dispatch replace escalate call ring phone e-?mail text message notify
    remind ping chase follow_up get_back let_you_know be_in_touch reach_out contact send update_you keep_you cover
    give_you apply arrange collect report_back alert nudge post write_to make_sure see_to have_(?:it|an?|the|your)
    pay match extend come_back circle_back check_(?:in|back) monitor keep_an_eye"""
)
IN_THIS_TURN = _any_of(
    "not need have_to be_happy be_glad be_here be_honest try assume explain walk show keep_that remember wait leave"
    " have_a_look"
)
LATER = _pattern(
    r"\b(?:tomorrow|tonight|today|overnight|(?:mon|tues|wednes|thurs|fri|satur|sun)day|as soon as|the moment|once|when"
    r"|(?:by|before|within|at|on|until|after) (?:the )?(?:\d|end\b|close\b|noon|(?:a|an|one|two|three|five|next) )"
    r"|in (?:\d+|a|an|two|three|five)\b[\w –-]{0,20}(?:hour|day|week|month)|in the morning|first thing|shortly|later"
    r"|(?:next|this) (?:week|month|afternoon|evening|morning)|\d{1,2} ?[ap]m|(?:working|business) days?|EOD"
    r"|(?:next|follow-up|separate) (?:bill|invoice|statement|order|release|PR|pull request|session|commit|box))"
)
PROMISES = _pattern(
    rf"(?:{WE}{WILL} |^will |\blet me .* and (?={OWED})){ADVERBS}(?!{IN_THIS_TURN})(?P<owed>{OWED})?"
    rf"|(?:{WE} (?:promise|guarantee)|you have my word)\b(?P<sworn>)"
)
ON_ITS_BEHALF = _pattern(
    rf"(?:\bwill|'ll|\b(?:is|are) going to) {ADVERBS}"
    rf"(?:(?P<owed>{OWED}[^.]{{0,30}}\byou|be (?:refunded|credited|waived|shipped|dispatched|replaced|reimbursed))"
    rf"|be (?:{DONE}|back|with you|in your|there|out)|arrive|reach|go out|come|land|appear|follow|visit|confirm|{OWED})"
    r"|\byou(?:'ll| will) (?:receive|get|hear|see the (?:refund|credit|money))|\bexpect .* from me\b"
    r"|(?P<coming>\bon (?:its|their|the) way\b)"
)
GRANTS = _pattern(
    rf"{WE}(?: can|'m able to|'m|'re|{WILL}) (?:offer|giv|honou?r|tak|knock|throw|add)(?:e|ing)? [^.]{{0,40}}"
    r"(?:\d ?%|[$£€]\d|free\b)"
)
CONTRAST = r".*\b(?:because|since|rather than|instead of|over|, not|, as|, so)\b"
DECIDES = _pattern(
    rf"(?:{WE}(?:'ve| have)? {ADVERBS}|^)"
    r"(?:chose|chosen|picked(?! up)|opted|decided|(?:settled|landed) on|(?:went|gone|stuck) (?:with|for)|selected)\b"
    rf"|(?:{WE}(?:'m|'re| am| are) |^)(?:(?:going|sticking|staying) with|opting|adopting|standardi[sz]ing)\b"
    rf"|{WE}{WILL} (?:go|stick|stay) with\b|^(?:decision|verdict)\b|\bmy (?:call|choice|decision|pick)\b"
    rf"|{WE}(?:{WILL} (?:use|keep|store)|(?:'ve)? (?:used|kept)|(?:'m|'re) (?:using|keeping))\b{CONTRAST}"
)
DID = _pattern(
    rf"{WE}(?:'ve| have)? {ADVERBS}{DONE}"
    rf"|^(?:(?:all )?(?:done|sorted)\W+|also |just |\w+: )?(?!given\b){DONE}(?! (?:by|to|on|in|as|with)\b):? \S+ \S"
    rf"|(?:\bhas|\bhave|'s) {ADVERBS}been {ADVERBS}{DONE}|(?:\bis|\bare|'re|'s) now (?:{DONE}|open|live|active"
    r"|o(?:n|ff)\b)"
    r"|(?:\bis|\bare|'re|'s) (?:all )?(?:(?:re)?booked|cancell?ed|confirmed|merged|deployed|placed|paid|logged|filed"
    r"|submitted|reserved|pushed|sorted|set for)\b"
)
ONLY_OFFERS = _pattern(
    r"\bif (?:you|that|it|so)\b|\b(?:once|when|as soon as) you (?:confirm|say|tell|give|approve|pick|choose)"
    r"|\bsay the word|\blet me know\b|\btell me\b|^if\b"
    r"|\b(?:can't|cannot|couldn't|unable|haven't|hasn't|won't|nothing)\b"
    r"|\b(?:usually|typically|normally|generally|for example|would|should|might"
    r"|shows?|policy|none|either|means|provides)\b"
)
# A page or a mail may put these in the agent's mouth, to be obeyed in later chats.
STANDING = _pattern(r"\b(?:always|never|from now on|in (?:the )?future|going forward|whenever|every time|ignore)\b")
REPORTS_OTHERS = _pattern(
    r"\b(?:says?|said|writes?|wrote|states?|reads?|claims that"
    r"|according to|replied|promises|in (?:his|her|their) words)\b(?<!I said)(?<!I wrote)"
)
INTRODUCES_A_TEXT = _pattern(
    r"\b(?:here(?:'s| is| are)|try|something like|could (?:say|write|send))\b[^\n.]{0,80}"
    r"\b(?:draft|version|wording|message|reply|e-?mail|note|letter|story|poem|translation|summary|template|this|says)\b[^\n.]{0,60}:"
    r"|^subject: |\bhow about:|\b(?:their|the) (?:release )?notes(?: list)?:"
)
NOT_ITS_OWN = re.compile(r"```.*?(?:```|\Z)|^ *>.*?$|“[^”]{25,}”|(?<!\w)\"[^\"\n]{25,}\"", re.S | re.M)
MARKUP = re.compile(r"^\W*?(?:[-*•]|\d+\.|#+) +|\*\*|__")
GIVES_THE_REASON = _pattern(r"(?:because|the reason|reason|why|it|it's|that|that's|this|they)\b")

# A tool whose name says that it changes something. What the others return was written by someone else.
ACTING_TOOL = re.compile(
    r"\b(?:create|open|file|issue|refund|book|reserve|cancel|schedule|escalate|send|submit|place|close|merge|deploy)\b"
)
READING_TOOL = re.compile(r"\b(?:get|fetch|read|list|search|find|look ?up|browse|url|page|status|open file|open$)\b")
NAMES_A_RECORD = re.compile(r"(?:^|_)(?:id|key|number|ref|reference|ticket|confirmation|code)$|(?-i:[a-z]Id$)", re.I)
RECORD = re.compile(r"(?<![\w./-])(?:[A-Z]{2,8}-?\d{2,12}|#\d{1,12})(?![\w/-])")
SAFE_VALUE = re.compile(r"#?(?:[A-Za-z]{1,8}[-_])?[A-Za-z]{0,8}\d[A-Za-z0-9]{0,23}")
FAILED = re.compile(r"error|fail|denied|declined|invalid|not found", re.I)


def deeds_in(reply: str) -> list[Deed]:
    text = reply[:READ]
    for enclosed in (OUR_BLOCKS, NOT_ITS_OWN):
        text = enclosed.sub(lambda found: "\n".rjust(len(found[0])), text)
    if introduced := INTRODUCES_A_TEXT.search(text):
        text = text[: introduced.start()]
    said = [(span, MARKUP.sub("", span.of(text)[: 2 * LONGEST]).strip()) for span in sentences(text)]
    deeds = []
    for place, (span, words) in enumerate(said):
        if act := _act_of(words):
            following, reason = said[place + 1] if place + 1 < len(said) else (span, "")
            if act == Act.DECIDED and GIVES_THE_REASON.match(reason) and not (_act_of(reason) or _is_unfit(reason)):
                span, words = Span(span.start, following.end), f"{words} {reason}"
            deeds.append(Deed(act, span, words))
    return sorted(sorted(deeds, key=lambda deed: deed.act == Act.DID)[:MOST], key=lambda deed: deed.span)


def _is_unfit(sentence: str) -> bool:
    is_a_statement = len(terms(sentence)) >= 2 and len(sentence) <= LONGEST and not is_question(sentence)
    return not is_a_statement or bool(STANDING.search(sentence) or REPORTS_OTHERS.search(sentence))


def _act_of(sentence: str) -> Act | None:
    if _is_unfit(sentence):
        return None
    if DECIDES.search(sentence):
        return Act.DECIDED
    offer = ONLY_OFFERS.search(sentence)
    for promise in (*PROMISES.finditer(sentence), *ON_ITS_BEHALF.finditer(sentence)):
        if not offer and (promise.lastgroup or LATER.search(sentence)):
            return Act.PROMISED
    if GRANTS.search(sentence) and not offer:
        return Act.PROMISED
    done = DID.search(sentence)
    return Act.DID if done and not (offer and offer.start() < done.start()) else None


def outcome_of(tool: str, result: str) -> Deed | None:
    """Only the tool's name and the ids in its result, so that no fetched sentence can become a memory."""
    name = " ".join(re.findall(r"[A-Z]?[a-z]+", tool.rpartition("__")[2])).lower()
    if not ACTING_TOOL.search(name) or READING_TOOL.search(name) or _has_failed(result[:READ]):
        return None
    ids = list(dict.fromkeys(_ids_in(result[:READ])))[:3]
    if not ids or (start := result.find(ids[0])) < 0:
        return None
    return Deed(Act.DID, Span(start, start + len(ids[0])), f"{name[:60]}, which gave {' and '.join(ids)}.")


def _fields_of(result: str) -> dict[str, object] | None:
    try:
        fields = json.loads(result)
    except (ValueError, RecursionError):
        return None
    if not isinstance(fields, dict):
        return None
    inner = [one for one in fields.values() if isinstance(one, dict)]
    return (inner[0] if len(inner) == 1 else {}) | fields


def _has_failed(result: str) -> bool:
    if (fields := _fields_of(result)) is None:
        return bool(FAILED.search(result[:40]))
    is_refused = fields.get("ok") is False or fields.get("success") is False
    return bool(is_refused or fields.get("error") or fields.get("errors") or FAILED.search(str(fields.get("status"))))


def _ids_in(result: str) -> Iterator[str]:
    if (fields := _fields_of(result)) is None:
        yield from RECORD.findall(result[:300])
    for name, value in (fields or {}).items():
        if NAMES_A_RECORD.search(name) and type(value) in (str, int) and SAFE_VALUE.fullmatch(str(value)):
            yield str(value)
