"""The protocols of extracting and judging, and what they are given and return. A setting can name an extractor."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Protocol

from agents.models import Agent
from memory.models import Collection, Memory, Message, Verdict
from memory.store.graph.fragments import GraphFragment
from memory.store.vectors import Vectors
from memory.text.sentences import Span

PIECE_CHARACTERS = 12_000
ASSISTANT_CHARACTERS = 600  # of each reply that a model is shown
GUIDANCE = "custom_instructions"  # the name of a system message that tells a model what to learn from its session


@dataclass(eq=False)
class Candidate:
    memory: Memory  # not saved yet
    said_in: list[tuple[Message, Span]] = field(default_factory=list)
    graph: GraphFragment = field(default_factory=GraphFragment)
    caused_by: "Candidate | None" = None
    rejection: str = ""  # why it is not worth learning
    is_correction: bool = False  # of what its speaker had just said
    only_ends: bool = False  # it is worth keeping only if it ends something: "so that's off"
    is_borrowed: bool = False  # the words are not the user's own
    remainder: "Candidate | None" = None  # once it has ended a part of a memory: the rest of that memory


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    reason: str
    targets: Sequence[Memory] = ()
    # For an update: the enriched wording, if not the candidate's own. For a replacement: what stays true of the old.
    text: str = ""
    doubted: Sequence[Memory] = ()  # in conflict with the candidate, perhaps; both stay


@dataclass
class Transcript:
    """A piece of a session, and a place for an extractor to note what it used."""

    agent: Agent
    messages: Sequence[Message]
    earlier: Sequence[Message]
    summary: str
    time_zone: tzinfo
    latest_facts: dict[str, str] = field(default_factory=dict)  # by speaker; what a bare correction corrects
    shown: set[int] = field(default_factory=set)  # ids of the known memories that a model saw
    raw_output: list[str] = field(default_factory=list)
    prompt_tokens: int = 0
    completion_tokens: int = 0
    collection_id: int = 0  # whose memory it is for
    further_back: Sequence[str] = ()  # how the user's messages before these began
    rejections: Sequence[str] = ()  # why words of those were not learned
    guidance: str = ""  # the caller's, on what to learn

    def local_time(self, message: Message) -> datetime:
        return message.at.astimezone(self.time_zone) if message.utc_offset is None else message.local_time


class Extractor(Protocol):
    """What RECALLERY_EXTRACTOR may name. It is built with no arguments, and called outside any transaction."""

    def extract(self, transcript: Transcript) -> list[Candidate]: ...


@dataclass(frozen=True)
class Neighbour:
    memory: Memory
    similarity: float


class Judge(Protocol):
    """Decides how a candidate stands to what is known. One is built for each batch of candidates."""

    def study(self, collection: Collection | None, candidates: Sequence[Candidate], vectors: Vectors) -> None:
        """Do the slow work, such as calling a model, outside any transaction. A new user has no collection yet."""

    def is_behind(self, collection: Collection) -> bool:
        """Whether facts have been stored since it studied. The caller holds the user's lock."""

    def catch_up(self, collection: Collection | None, candidates: Sequence[Candidate], vectors: Vectors) -> None:
        """Study those too, outside any transaction."""

    def judge(self, candidate: Candidate, neighbours: Sequence[Neighbour]) -> Judgement:
        """Give the verdict under the user's lock, against the neighbours as they are now. It may call no model."""
