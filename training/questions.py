"""Reads and checks the questions about the conversations' people. training/README.md has their format."""

import re
from dataclasses import dataclass
from pathlib import Path

LINE = re.compile(r"\? (?P<text>.+) => (?:none|(?P<answers>\d+(?: \d+)*))")


@dataclass(frozen=True)
class Question:
    person: str
    text: str
    answers: tuple[int, ...]  # the numbers of that person's facts


def read_questions(path: Path) -> list[Question]:
    """Raises `ValueError`, naming the first faulty line."""
    questions, person = [], ""
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if line.startswith("=== "):
            person = line[4:]
        elif person and (found := LINE.fullmatch(line)):
            questions.append(Question(person, found["text"], tuple(map(int, (found["answers"] or "").split()))))
        elif line:
            raise ValueError(f"{path}:{number}: This line is not in the format, or is out of place.")
    return questions
