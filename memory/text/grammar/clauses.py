"""Cuts a message into the clauses that could each state a fact."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from memory.text.grammar.lexicon import AUXILIARY, LEAD_IN, PAST_VERB
from memory.text.sentences import Span, pieces, sentences, trimmed
from memory.text.traits import is_question

LONGEST = 400

# Words that are not the speaker's own: code, quotations, attachments, and text handed over to be worked on.
BORROWED = re.compile(
    r"```.*?(?:```|\Z)|^[ \t]*>[^\n]*|\[[^\[\]\n]{12,300}\]"
    r"""|["“«](?=[^"”»]{0,2000}?\b(?:i|my|we|our|me)\b)[^"“”«»]{8,2000}["”»]"""
    r"|(?<!\w)['‘](?=[^\n]{0,40}?\b(?:i|my|we|our)\b)[^\n]{8,400}?['’](?!\w)"
    r"|\b(?:translate|proofread|rewrite|rephrase|paraphrase|reword|summari[sz]e|edit|fix|correct|check|improve"
    r"|polish|shorten"
    r"|how do (?:you|i) say|wrote|writes|says|said|reads|example|homework|riddle|puzzle|sentence|lyrics|story"
    r"|poem|draft|make this|(?:this|these|following) \w+(?=:))\b[^:.\n]{0,60}(?<!\d):(?!//).*",
    re.I | re.S | re.M,
)
OWN_WORDS = re.compile(r"\b(?:as|like) i said\b", re.I)
_SUBJECT = r"(?:i|i['’]\w+|im|we|we['’]\w+|my|our)\b"
_REQUEST = (
    r"(?:(?:can|could|would|will|do|did|should|is|are) (?:you|i|we|it|there|that)|what|which|how|where|any|please)\b"
)
_GAP = r"(?<!\s)\s++"  # matched once, from its start, so that a long run of spaces costs no more than its length
BREAK = re.compile(
    rf";\s++|{_GAP}[-–—]++\s++(?={_SUBJECT}|{_REQUEST})|,?{_GAP}(?:but|so)\s++(?={_SUBJECT}|{_REQUEST})"
    rf"|,\s++(?:and\s++)?(?={_REQUEST}(?<!which)(?<!where)|{_SUBJECT})|,\s++(?=(?:which|where)\b[^.!]{{0,200}}\?)"
    rf"|{_GAP}and\s++(?=(?:i|i['’]\w+|im|we|my \w+)\s)(?!i (?:are|were|broke|split|got|both)\b)",
    re.I,
)
APPOSITION = re.compile(  # "Rex, my old dog."
    rf", (?:my|our)(?: (?!(?:{AUXILIARY}|{PAST_VERB})\b)[a-z]*[a-rt-z]){{1,3}}[.!]*"
)
OPENING = re.compile(rf"(?:{LEAD_IN}\b[\s,:;!.–—-]*)+", re.I)
SUPPOSES = re.compile(
    r"(?:if|unless|suppose|supposing|imagine|pretend|assume|assuming|say|let'?s (?:say|pretend|imagine|assume)|what if"
    r"|hypothetically|in theory|i wish|had i|were i|in (?:my|this|the) (?:story|novel|game|dream|scenario))\b",
    re.I,
)
PRETENDS = re.compile(
    r"(?:^|let'?s |please |can you )(?:pretend|imagine (?:that )?(?:i|you|we)|act as|role.?play)|\b"
    r"(?:this|our|the) role.?play\b",
    re.I,
)
SHORTEST = 3  # words before a break; fewer are an opening such as "Last week," or "My wife and"


@dataclass(frozen=True)
class Clause:
    span: Span  # with its opening words, which forgetting should take too
    text: str
    opening: str
    asks: bool
    supposes: bool


def clauses(content: str) -> Iterator[Clause]:
    shielded = OWN_WORDS.sub(lambda match: "_" * len(match[0]), content)
    own = list(content)
    for borrowed in BORROWED.finditer(shielded):
        own[borrowed.start() : borrowed.end()] = "\n" * len(borrowed[0])
    text = "".join(own)
    pretending = False
    for sentence in sentences(text):
        # A set-up for a role colours everything after it.
        pretending = pretending or bool(PRETENDS.search(sentence.of(text)))
        supposes = pretending or bool(SUPPOSES.match(_without_opening(sentence.of(text))))
        for span in _split(text, sentence):
            body = _without_opening(span.of(text)) or span.of(text)
            opening = span.of(text).removesuffix(body)
            yield Clause(span, body, opening, is_question(body), supposes)


def _without_opening(text: str) -> str:
    opening = OPENING.match(text)
    return text[opening.end() :] if opening else text


def _split(text: str, sentence: Span) -> Iterator[Span]:
    start = sentence.start
    for end, resume in [*(match.span() for match in BREAK.finditer(text, *sentence)), (sentence.end, sentence.end)]:
        before = _without_opening(text[start : min(end, start + LONGEST)])
        dangling = re.match(r"(?:when|while|since|after|before|because|although|as|on|in|last|this)\b", before, re.I)
        complete = len(before.split()) >= SHORTEST or re.match(r"i['’]?m \w+", before, re.I)
        if (
            end < sentence.end
            and (not complete or dangling)
            and not re.match(_REQUEST, text[resume : resume + 20], re.I)
        ):
            continue
        if APPOSITION.fullmatch(text, end, sentence.end):
            continue
        if span := trimmed(text, start, end):
            yield from (Span(span.start + part.start, span.start + part.end) for part in pieces(span.of(text), LONGEST))
        start = resume
