"""The API's replies. They are dictionaries, and have more fields than are named here. Times are ISO 8601."""

from typing import Any, NotRequired, TypedDict

Json = dict[str, Any]


class Memory(TypedDict):
    id: str
    external_id: str | None
    user: str | None
    agent: str | None
    space: str | None
    author: str | None
    by_agent: bool
    kind: str
    sort: str
    status: str
    text: str
    category: str
    tags: list[str]
    metadata: Json
    importance: float
    pinned: bool
    occurred_at: str
    created_at: str
    updated_at: str
    replaced: NotRequired[list["Memory"]]  # from `remember`


class Hit(Memory):
    score: float


class Context(TypedDict):
    text: str
    tokens: int
    memories: list[Hit]
    messages: list[Json]
    degraded: list[str]


class Answer(TypedDict):
    known: bool
    answer: str
    memories: list[Hit]


class Profile(TypedDict):
    text: str
    sections: list[Json]
    memories: list[Memory]


class Agenda(TypedDict):
    tasks: list[Memory]
    upcoming: list[Memory]


class Reply(TypedDict):
    reply: str
    session: str
    memories: list[Hit]
    degraded: list[str]
