"""Finds the statements in a message, each in its speaker's own words and able to stand alone."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from memory.reader.classifying import category_of, likeliest, sort_of
from memory.reader.corrections import BARE_CORRECTION, corrected
from memory.reader.edges import completed, is_only_a_scope, listed_items, with_its_turn
from memory.reader.fragments import find_fragment
from memory.reader.frames import may_be_a_guests, may_be_made_up, may_list_memories, may_pass_on_words, sets_a_scene
from memory.reader.greetings import (
    CASUAL_I_AM,
    GERMAN_WHEREABOUTS,
    ONLY_ENGLISH,
    PLEASANTRIES,
)
from memory.reader.labels import OTHERS_WORDS
from memory.reader.phrasing import standing_alone
from memory.reader.tagging import Tagged
from memory.reader.windows import Utterance, cue_of
from memory.text.employment import JOB_AND_HOME
from memory.text.sentences import Span, gist, pieces, sentences
from memory.text.terms import terms

PIECE, OPENING = 900, 160  # characters read at once; and of a longer message's opening, shown with each later piece
PIECE_SENTENCES = 16
CONTEXT_LINES, CONTEXT_CHARACTERS = 4, 220
WORTH_KEEPING, SURE, FOREIGN = 0.33, 0.9, 0.3
LAST_LATIN_LETTER = "\u024f"
OPEN_ENDED = re.compile(r"\b(?:to|for|at|in|with|of|is|are|am)$", re.I)
PERSONAL = re.compile(r"\b(?:i|im|me|my|we|our|you|your)\b", re.I)


@dataclass(frozen=True)
class Statement:
    span: Span
    text: str
    confidence: float
    sort: str
    category: str
    importance: float
    only_ends: bool = False  # it is worth keeping only if it ends something


@dataclass(frozen=True)
class LeftOut:
    span: Span
    reason: str  # one of labels.REASONS


@dataclass(frozen=True)
class Overview:
    """Of a text that is to be stored whole."""

    sort: str
    category: str
    is_foreign: bool
    says_several_things: bool


def read_message(
    message: Utterance, before: Sequence[Utterance] = (), *, is_scene_set: bool = False
) -> Iterator[Statement | LeftOut]:
    """Its statements, and its sentences that have none, in order.

    `before` is the conversation so far. With `is_scene_set`, a role may have begun before that.
    """
    read = [one for found in _read_in_pieces(message, before) for one in _past_pleasantries(message, found)]
    read = _in_other_words(message, read, before) or list(_as_an_introduction(message, read))
    is_scene_set = is_scene_set or any(sets_a_scene(line.text) for line in before if line.by_user)
    baseless = set() if is_scene_set or may_be_made_up(message.text) else {"roleplay"}
    verdicts = {found.reason if isinstance(found, LeftOut) else "kept" for found in read}
    if "kept" in verdicts and not may_pass_on_words(message.text):
        baseless |= {"pasted", "guest"}
    baseless = set() if "request" in verdicts else baseless
    again = {found: _read_alone(message, found.span) for found in read if getattr(found, "reason", "") in baseless}
    # One sentence that is a role or a request even by itself shows that the tagger was right.
    if any(getattr(one, "reason", "talk") != "talk" for alone in again.values() for one in alone):
        return iter(read)
    return (one for found in read for one in again.get(found, [found]))


def _in_other_words(
    message: Utterance, read: list[Statement | LeftOut], before: Sequence[Utterance]
) -> list[Statement | LeftOut]:
    """Reads a fragment such as "hi im roisin" as its whole sentence, and keeps the fragment. Empty if it is none."""
    if any(isinstance(found, LeftOut) and found.reason in OTHERS_WORDS for found in read):
        return []
    categories = {found.category for found in read if isinstance(found, Statement)}
    if "identity" in categories or not (fragment := find_fragment(message.text, before, is_kept=bool(categories))):
        return []
    found = _read(Tagged([replace(message, text=fragment.sentence)]))
    sure = [one for one in found if isinstance(one, Statement) and one.sort == fragment.sort and one.confidence > SURE]
    return [replace(one, span=fragment.span, text=standing_alone(fragment.span.of(message.text))) for one in sure[:1]]


def _as_an_introduction(message: Utterance, read: list[Statement | LeftOut]) -> Iterator[Statement | LeftOut]:
    """The tagger takes a run of short facts, as people introduce themselves with, for someone else's."""
    baseless = set() if may_list_memories(message.text) else {"context"}
    is_partly_own = any(isinstance(found, Statement) or found.reason in baseless for found in read)
    if is_partly_own and not may_be_a_guests(message.text):
        baseless.add("guest")
    for found in read:
        if isinstance(found, LeftOut) and found.reason in baseless:
            for alone in _read_alone(message, found.span):
                is_still = isinstance(alone, LeftOut) and alone.reason in baseless
                yield LeftOut(alone.span, "talk") if is_still else alone
            continue
        words = message.text[found.span.start : found.span.end + 1]
        if isinstance(found, LeftOut) and found.reason == "request" and may_pass_on_words(words.replace("?", "") + "."):
            baseless = set()  # what follows is the request's material
        yield found


def _past_pleasantries(message: Utterance, found: Statement | LeftOut) -> list[Statement | LeftOut]:
    """The tagger takes all of "Thanks, and I live in Leeds" for small talk, and "hiya im Roisin" for German."""
    if not (isinstance(found, LeftOut) and found.reason in ("talk", "foreign")):
        return [found]
    opening = PLEASANTRIES.match(message.text)
    if not (opening and found.span.start <= opening.end() < found.span.end):
        return [found]
    if found.reason == "foreign" and not ONLY_ENGLISH.search(opening[0]):
        return [found]
    rest = Span(opening.end(), found.span.end)
    if GERMAN_WHEREABOUTS.match(message.text, rest.start):
        return [found]
    read = _facts(_read_alone(message, rest))
    if not read and (casual := CASUAL_I_AM.fullmatch(words := rest.of(message.text))):
        in_full = _facts(_read(Tagged([replace(message, text=f"I'm {casual['what'] or casual['who']}")])))
        read = [replace(one, span=rest, text=standing_alone(words)) for one in in_full[:1] if one.confidence > SURE]
    return [*read] or [found]


def _facts(read: list[Statement | LeftOut]) -> list[Statement]:
    return [one for one in read if isinstance(one, Statement) and one.sort == "fact"]


def _read_alone(message: Utterance, span: Span) -> list[Statement | LeftOut]:
    found = _read(Tagged([replace(message, text=span.of(message.text))]))
    return [replace(one, span=one.span.moved(span.start)) for one in found]


def _read_in_pieces(message: Utterance, before: Sequence[Utterance]) -> Iterator[Statement | LeftOut]:
    if statement := _as_a_correction(message, before):
        yield statement
        return
    for number, piece in enumerate(_pieces(message.text)):
        # The opening says whose words follow.
        opening = f"{_opening(message.text)}\n" if number else ""
        line = replace(message, text=opening + piece.of(message.text))
        for found in _read(Tagged([*_context(before[:0] if number else before), line])):
            if found.span.start >= len(opening):
                yield replace(found, span=found.span.moved(piece.start - len(opening)))


def overview(text: str) -> Overview:
    tagged = Tagged([Utterance(opening := gist(text, PIECE))])
    whole, statements = Span(0, len(opening)), tagged.statements()
    main = statements[0] if len(statements) == 1 else whole
    has_more = len(statements) > 1 or len(text) > PIECE
    return Overview(sort_of(tagged, main), category_of(tagged, main), _is_foreign(tagged, whole), has_more)


def _opening(text: str) -> str:
    opening = gist(text, OPENING)
    return opening[: list(sentences(opening))[:2][-1].end]


def _pieces(text: str) -> Iterator[Span]:
    """It was not trained on dozens of short lines at once."""
    for piece in pieces(text, PIECE):
        inner = list(sentences(piece.of(text)))
        for first in range(0, len(inner), PIECE_SENTENCES):
            yield Span(inner[first].start, inner[first : first + PIECE_SENTENCES][-1].end).moved(piece.start)


def _as_a_correction(message: Utterance, before: Sequence[Utterance]) -> Statement | None:
    own = [line for line in before if line.by_user and line.name == message.name]
    if not own or len(message.text) > OPENING or not (correction := BARE_CORRECTION.fullmatch(message.text)):
        return None
    told = [found for found in read_message(own[-1]) if isinstance(found, Statement)]
    wordings = [(statement, text) for statement in told if (text := corrected(correction, statement.text))]
    if len(wordings) != 1:
        return None
    return replace(wordings[0][0], span=Span(0, len(message.text.rstrip())), text=wordings[0][1])


def _is_foreign(tagged: Tagged, span: Span) -> bool:
    """The networks have no tokens for other scripts, so all such text looks alike to them."""
    words = span.of(tagged.lines[-1].text)
    letters = [letter for letter in words if letter.isalpha()]
    return bool(GERMAN_WHEREABOUTS.fullmatch(words.rstrip(".!"))) or (
        3 * sum(letter > LAST_LATIN_LETTER for letter in letters) > len(letters)
        or tagged.reasons(span)["foreign"] > FOREIGN
    )


def _context(before: Sequence[Utterance]) -> list[Utterance]:
    lines: list[Utterance] = []
    room = CONTEXT_CHARACTERS
    for line in before[: -CONTEXT_LINES - 1 : -1]:
        text = line.text.strip() if line.by_user else cue_of(line.text).of(line.text)
        if len(text) > room:
            text = text[-room:].partition(" ")[2] if line.by_user else ""
            room = 0
        lines += [replace(line, text=text)] * bool(text)
        if (room := room - len(text)) <= 0:
            break
    return lines[::-1]


def _read(tagged: Tagged) -> list[Statement | LeftOut]:
    text = tagged.lines[-1].text
    statements: list[Statement] = []
    worthy = [(span, worth) for span in tagged.statements() if (worth := tagged.worth(span)) >= WORTH_KEEPING]
    worthy = [(span, worth) for span, worth in worthy if not (_is_foreign(tagged, span) or is_only_a_scope(text, span))]
    for number, (marked, confidence) in enumerate(worthy, 1):
        room = Span(
            statements[-1].span.end if statements else 0, worthy[number][0].start if worthy[number:] else len(text)
        )
        if statements and marked.start < statements[-1].span.end:
            continue  # the second half of "I used to …, but …"
        span = with_its_turn(text, completed(text, marked, room))
        if wording := _wording(tagged, marked, span.of(text)):
            traits = sort_of(tagged, marked), category_of(tagged, marked), tagged.degree("importance", marked)
            items = listed_items(text, span) if wording.lower() == span.of(text).lower() else []
            found = [Statement(own, said, confidence, *traits) for own, said in items or [(span, wording)]]
            statements += [part for one in found for part in _job_and_home_apart(text, one)]
    others = [span for span in sentences(text) if not any(span.overlaps(kept.span) for kept in statements)]
    left_out = [LeftOut(span, likeliest(tagged.reasons(span))) for span in others]
    return sorted([*statements, *left_out], key=lambda found: found.span)


def _job_and_home_apart(text: str, statement: Statement) -> list[Statement]:
    """In "icu nurse, based in Tucson", each must be able to end without the other."""
    both = JOB_AND_HOME.fullmatch(text, *statement.span)
    if not both or statement.category == "people" or statement.text.lower() != both[0].lower():
        return [statement]
    return [
        replace(statement, span=Span(*both.span(part)), text=standing_alone(both[part]), category=category)
        for part, category in (("job", "work"), ("home", "identity"))
    ]


def _wording(tagged: Tagged, span: Span, words: str) -> str:
    *before, message = tagged.lines
    parts = {}
    if before and not before[-1].by_user and tagged.degree("answers", span) > 0.5:
        parts["question"] = before[-1].text
    if not (terms(words) or (parts and any(map(str.isalnum, words)))):
        return ""
    if found := tagged.lead(span):
        line, lead = found[0], found[1].strip(' ,;:.!?()"“”')
        # Another speaker's "my" is not this one's.
        is_misleading = line.by_user and line.name != message.name and PERSONAL.search(lead)
        names_subject = tagged.degree("names_subject", span) > 0.5 and not OPEN_ENDED.search(lead)
        is_said = names_subject and set(terms(lead)) <= set(terms(f"{parts.get('question', '')} {words}"))
        if not (is_misleading or is_said):
            parts["subject" if names_subject else "stem"] = lead.removesuffix("'s") if names_subject else lead
    if not (parts or any(map(str.isalpha, words))):
        return ""  # a number that nobody asked for
    return " ".join(standing_alone(words, **parts).split())
