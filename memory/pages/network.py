"""The people and things of the graph page, and their connections as an outline. It touches no database."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from memory.store.graph.fragments import USER

DEEPEST = 2  # levels of indentation, which a phone has room for


@dataclass(frozen=True)
class Thing:
    """An entity. Those of several agents are one if they have the same key."""

    key: str
    name: str = field(compare=False)
    type: str = field(compare=False)

    @property
    def label(self) -> str:
        return "You" if self.name == USER else self.name


@dataclass(frozen=True)
class Edge:
    subject: Thing
    predicate: str
    object: Thing
    memory: UUID | None

    @property
    def label(self) -> str:
        return self.predicate.replace("_", " ")


@dataclass
class Branch:
    thing: Thing
    tie: Edge | None = None  # that leads here
    branches: list["Branch"] = field(default_factory=list)


def outline(ties: Sequence[Edge]) -> list[Branch]:
    """Every tie once, under its subject. A subject stands where it is first reached, or else begins a tree."""
    waiting: dict[Thing, list[Edge]] = defaultdict(list)
    for tie in ties:
        waiting[tie.subject].append(tie)
    roots = []
    while waiting:
        roots.append(Branch(next(iter(waiting))))
        growing = deque([(roots[-1], 1)])
        while growing:
            branch, depth = growing.popleft()
            branch.branches = [Branch(tie.object, tie) for tie in waiting.pop(branch.thing, ())]
            growing.extend((twig, depth + 1) for twig in branch.branches if depth < DEEPEST)
    return roots
