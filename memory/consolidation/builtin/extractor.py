"""Makes candidates of the statements that the reader finds in users' messages."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import zip_longest

from memory.consolidation.builtin.second_look import with_second_look
from memory.consolidation.candidates import Candidate, Transcript
from memory.consolidation.neighbours import topic_of
from memory.consolidation.sorts import PASSING, apply_sort
from memory.models import Memory, Message, Role, Sort
from memory.reader.corrections import BARE_CORRECTION, CORRECTS_AN_AMOUNT
from memory.reader.frames import sets_a_scene
from memory.reader.labels import OTHERS_WORDS
from memory.reader.statements import LeftOut, Statement, read_message
from memory.reader.windows import Utterance
from memory.store.graph.extraction import read_graph
from memory.text.blocks import INJECTED, OUR_BLOCKS
from memory.text.echoes import BLANK, without_blanks
from memory.text.schedule import is_owed
from memory.text.sentences import Span, gist, trimmed
from memory.text.traits import is_question

REJECTIONS = {
    "talk": "It is small talk.",
    "request": "It is a question or a one-off request.",
    "pasted": "It is pasted text.",
    "quoted": "It is someone else's words.",
    "draft": "It is a draft.",
    "roleplay": "It was said in a role.",
    "guest": "Someone else typed it.",
    "context": "It is a list of memories, pasted back.",
    "foreign": "The built-in reader understands only English.",
}
# What needs no reading: fenced code, notes such as "[image: a cat]", and the blocks that programs put in a prompt.
ENCLOSED = re.compile(rf"```.*?(?:```|\Z)|\[\w+: [^\[\]\n]{{1,300}}\]|{OUR_BLOCKS.pattern}|{INJECTED.pattern}", re.S)
BLANKED_SENTENCE = re.compile(rf"(?:^|(?<=[.!?] )){re.escape(BLANK)}(?= [A-Z]|$)", re.M)
FEW_SHOT_NAMES = ("example_user", "example_assistant")
THAT_IS_WHY = re.compile(r"\W*(?:that(?:['’]?s| is| was) why|this is why|because of (?:that|this)|as a result)\b", re.I)
SO = re.compile(r",? so\b")


class ReaderExtractor:
    def extract(self, transcript: Transcript) -> list[Candidate]:
        candidates: list[Candidate] = []
        lines = [_line(message) for message in transcript.earlier if _is_context(message)]
        in_a_role = REJECTIONS["roleplay"] in transcript.rejections or any(map(sets_a_scene, transcript.further_back))
        for message in transcript.messages:
            if message.role == Role.USER:
                found = list(_from_message(message, lines or _corrected(message, transcript), transcript, in_a_role))
                in_a_role |= any(candidate.rejection == REJECTIONS["roleplay"] for candidate in found)
                candidates += found
            lines += [_line(message)] * _is_context(message)
        return candidates


def _is_context(message: Message) -> bool:
    return message.recallable and message.role != Role.TOOL and message.name not in FEW_SHOT_NAMES


def _line(message: Message) -> Utterance:
    """With spaces in place of what is enclosed, so that spans stay true."""
    text = ENCLOSED.sub(lambda found: "\n".rjust(len(found[0])), message.content)
    text = BLANKED_SENTENCE.sub(" " * len(BLANK), text)  # the tagger would take what follows it for a paste
    return Utterance(text, message.role == Role.USER, message.name)


def _corrected(message: Message, transcript: Transcript) -> list[Utterance]:
    """A session that opens with "Sorry, make that …" goes on from the latest fact."""
    latest = transcript.latest_facts.get(message.name, "").removeprefix(f"{message.name}: ")
    return [Utterance(latest, name=message.name)] if latest and BARE_CORRECTION.fullmatch(message.content[:200]) else []


def _from_message(
    message: Message, before: list[Utterance], transcript: Transcript, in_a_role: bool
) -> Iterator[Candidate]:
    if message.name in FEW_SHOT_NAMES:
        yield from (_ignored(message, LeftOut(span, "roleplay")) for span in _whole(message))
        return
    for found in ENCLOSED.finditer(message.content):
        yield _ignored(message, LeftOut(Span(*found.span()), "context" if found["ours"] else "pasted"))
    previous: Candidate | None = None
    line = _line(message)
    found_in_it = list(read_message(line, before, is_scene_set=in_a_role))
    for read in with_second_look(line.text, list(_with_reasons(message.content, found_in_it))):
        if isinstance(read, LeftOut):
            yield _ignored(message, read)
        elif text := without_blanks(read.text) if BLANK in read.text else read.text:
            candidate = _candidate(message, read, text, transcript.local_time(message))
            candidate.is_correction = bool(
                BARE_CORRECTION.fullmatch(opening := message.content[:200]) or CORRECTS_AN_AMOUNT.search(opening)
            )
            if previous and any(link.match(message.content, previous.said_in[0][1].end) for link in (THAT_IS_WHY, SO)):
                candidate.caused_by = previous
            if transcript.agent.categories:
                candidate.memory.category = ""  # to be chosen with the agent's own
            yield (previous := candidate)


def _with_reasons(text: str, found: list[Statement | LeftOut]) -> Iterator[Statement | LeftOut]:
    """A reason is worth keeping for the sake of what it explains."""
    for read, following in zip_longest(found, found[1:]):
        is_own = (
            isinstance(read, LeftOut) and read.reason in ("talk", "request") and not is_question(read.span.of(text))
        )
        if is_own and isinstance(following, Statement) and THAT_IS_WHY.match(text, read.span.end):
            read = replace(following, span=read.span, text=read.span.of(text), sort=Sort.EVENT, importance=PASSING)
        yield read


def _whole(message: Message) -> list[Span]:
    return list(filter(None, [trimmed(message.content, 0, len(message.content))]))


def _ignored(message: Message, left_out: LeftOut) -> Candidate:
    """It is logged as it was said, with no words from another sentence for forgetting to miss."""
    memory = Memory(text=gist(left_out.span.of(message.content)), importance=0)
    rejection, is_borrowed = REJECTIONS[left_out.reason], left_out.reason in OTHERS_WORDS
    return Candidate(memory, [(message, left_out.span)], rejection=rejection, is_borrowed=is_borrowed)


def _candidate(message: Message, statement: Statement, text: str, now: datetime) -> Candidate:
    memory = Memory(
        text=text,
        category=statement.category,
        topic=topic_of(statement.category),
        importance=max(round(statement.importance, 1), PASSING),
        confidence=round(statement.confidence, 2),
        occurred_at=message.at,
    )
    is_no_task = statement.sort == Sort.TASK and not is_owed(text)
    apply_sort(memory, Sort.FACT if is_no_task else statement.sort, now)
    memory.text = f"{message.name}: {memory.text}" if message.name else memory.text
    return Candidate(
        memory, [(message, statement.span)], read_graph(memory.text, message.name), only_ends=statement.only_ends
    )
