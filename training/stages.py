"""The recipe: what each network is trained on, in which order, and what is set aside to measure it."""

import re
import zlib
from dataclasses import dataclass
from pathlib import Path

from training.conversations import DATA, Person, holds_conversations, read_people
from training.pairs import Pair, read_pairs
from training.questions import Question, read_questions

SET_ASIDE = 25  # one in so many people and known statements is never trained on
# Patterns for the files' paths within data/.
LIVES = r"(first|home|named|planner|tasks|tastes|turns|work)-\w+"
CHATS = r"(chatty|friends|jobs|plain)-\w+"
PLAIN = r"plain-\w+"
LATER = r"later/[\w-]+"
FIXES = r"(pairs/)?fixes/[\w-]+"
PAIRS = r"pairs/[\w-]+"
QUESTIONS = r"questions/\w+"


@dataclass(frozen=True)
class Stage:
    rate: float
    passes: dict[str, float]  # how often to go through the files of each pattern; a fraction is a sample
    mines: bool = False  # first look for what the network gets wrong, to train on that


TAGGER = [
    Stage(2e-4, {LIVES: 1}),
    Stage(1.8e-4, {LIVES: 1.3, CHATS: 2}),
    Stage(1.5e-4, {LATER: 2.5, LIVES: 0.8, CHATS: 1}),
    Stage(1.2e-4, {FIXES: 3, PLAIN: 2, LATER: 0.8, LIVES: 0.7, CHATS: 0.6}),
    Stage(1e-4, {FIXES: 1, LATER: 0.8, LIVES: 0.8, CHATS: 1.3}),
]
JUDGE = [
    Stage(1.2e-4, {LIVES: 1}),
    Stage(1.3e-4, {PAIRS: 2.5, LIVES: 1.3, CHATS: 2}),
    Stage(1e-4, {FIXES: 2, LATER: 1.6, LIVES: 1, CHATS: 1.2, PAIRS: 0.4}, mines=True),
]
ANSWERER = [Stage(8e-4, {QUESTIONS: 3})]


def people_in(pattern: str, *, aside: bool = False) -> list[Person]:
    people = [person for path in _files(pattern) if holds_conversations(path) for person in read_people(path)]
    return [person for person in people if _is_set_aside(person.name) == aside]


def pairs_in(pattern: str, *, aside: bool = False) -> list[Pair]:
    pairs = [pair for path in _files(pattern) if "pairs" in path.parts[-3:] for pair in read_pairs(path)]
    return [pair for pair in pairs if _is_set_aside(pair.earlier) == aside]


def questions_in(pattern: str, *, aside: bool = False) -> list[Question]:
    asked = [one for path in _files(pattern) if path.parent.name == "questions" for one in read_questions(path)]
    return [question for question in asked if _is_set_aside(question.person) == aside]


def _files(pattern: str) -> list[Path]:
    paths = sorted(DATA.rglob("*.txt"))
    return [path for path in paths if re.fullmatch(pattern, path.relative_to(DATA).with_suffix("").as_posix())]


def _is_set_aside(name: str) -> bool:
    return zlib.crc32(name.encode()) % SET_ASIDE == 0
