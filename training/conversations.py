"""Reads and checks the labelled conversations. training/README.md has their format."""

import re
import sys
from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from memory.reader.labels import CATEGORIES, REASONS, SORTS

DATA = Path(__file__).parent / "data"
RELATIONS = {">": "ends", "=": "repeats", "^": "enriches"}
NEVER_END = ("event", "amount")
LEAD_LINES = 4  # how far back a lead may lie

MESSAGE = re.compile(r"(?P<role>[AU])(?:\((?P<name>[^)]+)\))? (?P<text>.+)")
FACT = re.compile(
    rf"\+ (?P<number>\d+) (?P<sort>{'|'.join(SORTS)}) (?P<category>{'|'.join(CATEGORIES)}) (?P<tenths>[4-9]) "
    r"(?:\{(?P<answers>\??)(?P<lead>[^{}]*)\} )?(?P<sentence>.+?)(?: (?P<mark>[>=^])(?P<targets>(?: \d+)+))?"
)


@dataclass(frozen=True)
class Lead:
    """Words from outside a fact's span, without which it would not stand alone."""

    lines_back: int  # 0 is the fact's own message
    span: tuple[int, int]
    names_subject: bool  # otherwise the fact's words go on from it


@dataclass
class Fact:
    number: int
    sentence: str
    span: tuple[int, int]
    sort: str
    category: str
    importance: float
    answers: bool = False  # it needs the assistant's question
    lead: Lead | None = None
    relation: str | None = None
    targets: list["Fact"] = field(default_factory=list)


@dataclass
class Message:
    day: date
    by_user: bool
    name: str
    text: str
    spans: list[tuple[int, int]]
    facts: list[Fact] = field(default_factory=list)
    reason: str | None = None


@dataclass
class Person:
    name: str
    messages: list[Message] = field(default_factory=list)


def holds_conversations(path: Path) -> bool:
    return path.relative_to(DATA).parts[0] not in ("pairs", "questions")


def read_people(path: Path) -> list[Person]:
    """Raises `ValueError`, naming every faulty line."""
    parser, faults = _Parser(), []
    for number, line in enumerate([*path.read_text(encoding="utf-8").splitlines(), ""], 1):
        try:
            parser.read(line.strip())
        except ValueError as error:
            faults.append(f"{path}:{number}: {error}")
    if faults:
        raise ValueError("\n".join(faults))
    return parser.people


class _Parser:
    def __init__(self) -> None:
        self.people: list[Person] = []
        self._day: date | None = None
        self._facts: dict[int, Fact] = {}
        self._open: Message | None = None  # the user's message whose labels are being read

    def read(self, line: str) -> None:
        if line.startswith("+ ") and self._open:
            return self._read_fact(line, self._open)
        if line.startswith("- ") and self._open and line[2:] in REASONS:
            self._open.reason = line[2:]
            return
        labelled, self._open = self._open, None
        if line.startswith("=== "):
            self.people.append(Person(line[4:]))
            self._day, self._facts = None, {}
        elif line.startswith("@ "):
            self._day = date.fromisoformat(line[2:])
        elif (said := MESSAGE.fullmatch(line)) and self._day and self.people:
            message = Message(self._day, said["role"] == "U", said["name"] or "", *self._unmarked(said["text"]))
            self.people[-1].messages.append(message)
            self._open = message if message.by_user else None
        elif line:
            raise ValueError("This line is not in the format, or is out of place.")
        if labelled:
            _check_labels(labelled)

    def _unmarked(self, marked: str) -> tuple[str, list[tuple[int, int]]]:
        marked = marked.replace("\\n", "\n")
        text, spans = "", []
        for place, piece in enumerate(re.split("«([^«»]+)»", marked)):
            spans += [(len(text), len(text) + len(piece))] * (place % 2)
            text += piece
        if "«" in text or "»" in text:
            raise ValueError("Its marks are unpaired or nested.")
        return text, spans

    def _read_fact(self, line: str, message: Message) -> None:
        if not (found := FACT.fullmatch(line)) or int(found["number"]) in self._facts:
            raise ValueError("A fact needs a number of its own, a sort, a category, an importance and a sentence.")
        if len(message.facts) == len(message.spans):
            raise ValueError("Its message has no marks for it.")
        span, importance = message.spans[len(message.facts)], int(found["tenths"]) / 10
        fact = Fact(int(found["number"]), found["sentence"], span, found["sort"], found["category"], importance)
        targets = [self._facts.get(int(number)) for number in (found["targets"] or "").split()]
        fact.relation, fact.targets = RELATIONS.get(found["mark"]), [target for target in targets if target]
        self._facts[fact.number] = fact
        message.facts.append(fact)
        lines = [line for line in self.people[-1].messages[: -LEAD_LINES - 2 : -1] if line.day == message.day]
        fact.answers = bool(found["answers"])
        if fact.answers and all(line.by_user for line in lines[:2]):
            raise ValueError("It answers a question, but the line before is not the assistant's.")
        if found["lead"]:
            fact.lead = _find_lead(found["lead"], fact.span, lines)
        if None in targets:
            raise ValueError("It points to a fact that has not been told.")
        if fact.relation == "ends" and fact.sort in NEVER_END and any(old.sort in NEVER_END for old in fact.targets):
            raise ValueError("Events and amounts never end one another.")


def _find_lead(written: str, span: tuple[int, int], lines: list[Message]) -> Lead:
    """The nearest place before the span that has the words, or else the first after it."""
    words = re.compile(rf"(?<!\w){re.escape(written.removesuffix(':'))}(?!\w)", re.IGNORECASE)
    places = [(0, found) for found in words.finditer(lines[0].text, 0, span[0])][::-1]
    places += [(back, found) for back, line in enumerate(lines) if back for found in words.finditer(line.text)]
    places += [(0, found) for found in words.finditer(lines[0].text, span[1])]
    if not places:
        raise ValueError(f"Its lead is not in the rest of its message, nor in that day's {LEAD_LINES} lines before.")
    return Lead(places[0][0], places[0][1].span(), written.endswith(":"))


def _check_labels(message: Message) -> None:
    if len(message.spans) != len(message.facts):
        raise ValueError("The message before needs one fact for each pair of marks.")
    if not (message.facts or message.reason):
        raise ValueError("The message before needs a fact or a reason.")


def count(people: list[Person]) -> Counter[str]:
    said = [message for person in people for message in person.messages if message.by_user]
    facts = [fact for message in said for fact in message.facts]
    counts = Counter({"people": len(people), "user messages": len(said), "facts": len(facts)})
    counts["distinct user messages"] = len({message.text.casefold() for message in said})
    counts.update(f"sort {fact.sort}" for fact in facts)
    counts.update(f"relation {fact.relation}" for fact in facts if fact.relation)
    counts.update(f"reason {message.reason}" for message in said if message.reason)
    counts.update({"answers": sum(fact.answers for fact in facts), "leads": sum(bool(fact.lead) for fact in facts)})
    return counts


def main() -> None:
    paths = list(map(Path, sys.argv[1:])) or sorted(filter(holds_conversations, DATA.rglob("*.txt")))
    try:
        people = [person for path in paths for person in read_people(path)]
    except ValueError as error:
        raise SystemExit(str(error)) from None
    for name, number in sorted(count(people).items()):
        print(f"{number:7,} {name}")


if __name__ == "__main__":
    main()
