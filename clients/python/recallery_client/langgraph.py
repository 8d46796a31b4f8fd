"""A LangGraph store. Each item is a memory of one user, so it reaches their prompts, exports and erasure."""

import asyncio
import hashlib
import json
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from langgraph.store.base import (
    BaseStore,
    GetOp,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    get_text_at_path,
)

from recallery_client.client import Recallery
from recallery_client.shapes import Json, Memory

Namespace = tuple[str, ...]

FIELD = "langgraph"  # of a memory's metadata
LONGEST_TEXT, MOST_RECALLED = 10_000, 200  # the server's default limits
COMPARISONS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


class RecalleryStore(BaseStore):
    """`user_at` is the place of the user's id in a namespace: 1 for `("memories", user_id)`."""

    def __init__(self, client: Recallery, *, user_at: int) -> None:
        if not isinstance(client, Recallery):
            raise TypeError("Pass a Recallery. The store's async methods run it in a thread.")
        if user_at < 0:
            raise ValueError("user_at counts from the start of a namespace, since searches go by its prefix.")
        self._client, self._user_at = client, user_at

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return [self._do(op) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _do(self, op: Op) -> Result:
        if isinstance(op, GetOp):
            return next(map(_item, self._held(op.namespace, op.key)), None)
        if isinstance(op, SearchOp):
            return self._search(op)
        if isinstance(op, ListNamespacesOp):
            return self._namespaces(op)
        self._put(op)
        return None

    def _user(self, namespace: Namespace) -> str:
        if len(namespace) <= self._user_at:
            raise ValueError(f"The namespace {namespace} has no user's id at place {self._user_at}.")
        return namespace[self._user_at]

    def _held(self, namespace: Namespace, key: str, **filters: Any) -> list[Memory]:
        return self._client.memories(user=self._user(namespace), external_id=_id(namespace, key), **filters)

    def _put(self, op: PutOp) -> None:
        user = self._user(op.namespace)
        if op.value is None:
            if held := self._held(op.namespace, op.key, status=["active", "superseded", "archived"]):
                self._client.forget(user=user, ids=[memory["id"] for memory in held])
            return
        # Masking would take a field that is called "key" for a secret.
        item = {"path": _path(op.namespace), "name": op.key, "value": dict(op.value), "searched": op.index is not False}
        self._client.put(_id(op.namespace, op.key), _text(op), user=user, metadata={FIELD: item})

    def _under(self, prefix: Namespace, query: str | None = None) -> Iterator[Memory]:
        for user in [prefix[self._user_at]] if len(prefix) > self._user_at else self._client.users():
            if query:
                wanted = {FIELD: {"path": _path(prefix), "searched": True}}
                yield from self._client.recall(query, user=user, metadata=wanted, limit=MOST_RECALLED, touch=False)
            else:
                yield from self._client.memories(user=user, metadata={FIELD: {"path": _path(prefix)}})

    def _search(self, op: SearchOp) -> list[SearchItem]:
        items = [
            item
            for item in map(_item, self._under(op.namespace_prefix, op.query))
            if _fits(item.value, op.filter or {})
        ]
        items.sort(key=lambda item: (item.score or 0, item.updated_at), reverse=True)
        return items[op.offset : op.offset + op.limit]

    def _namespaces(self, op: ListNamespacesOp) -> list[Namespace]:
        conditions = op.match_conditions or ()
        prefix = next((one.path for one in conditions if one.match_type == "prefix" and "*" not in one.path), ())
        held = {_item(memory).namespace for memory in self._under(tuple(prefix))}
        found = {namespace[: op.max_depth] for namespace in held if all(_matches(namespace, one) for one in conditions)}
        return sorted(found)[op.offset : op.offset + op.limit]


def _id(namespace: Namespace, key: str) -> str:
    return f"{FIELD}-{hashlib.sha256(json.dumps([namespace, key]).encode()).hexdigest()[:32]}"


def _path(namespace: Sequence[str]) -> Json:
    """By place, so that an object that contains a prefix's is under that prefix."""
    return {str(place): label for place, label in enumerate(namespace)}


def _text(op: PutOp) -> str:
    """What is searched, and shown in prompts: the fields in `index`, or else all of them."""
    value = op.value or {}
    if op.index is False:
        lines = []
    elif op.index:
        lines = [text for path in op.index for text in get_text_at_path(value, path)]
    elif len(value) == 1 and isinstance(only := next(iter(value.values())), str):
        lines = [only]
    else:
        lines = [
            f"{name}: {one if isinstance(one, str) else json.dumps(one, ensure_ascii=False)}"
            for name, one in value.items()
        ]
    return "\n".join(lines)[:LONGEST_TEXT].strip() or f"Stored item {op.key}"


def _item(memory: Memory) -> SearchItem:
    item = memory["metadata"][FIELD]
    namespace = tuple(item["path"][str(place)] for place in range(len(item["path"])))
    created, updated = datetime.fromisoformat(memory["created_at"]), datetime.fromisoformat(memory["updated_at"])
    shown: Mapping[str, Any] = memory
    return SearchItem(namespace, item["name"], item["value"], created, updated, shown.get("score"))


def _fits(value: Any, wanted: Any) -> bool:
    if not isinstance(wanted, dict):
        return bool(value == wanted)
    return all(
        _passes(value, name, one) if name.startswith("$") else isinstance(value, dict) and _fits(value.get(name), one)
        for name, one in wanted.items()
    )


def _passes(value: Any, test: str, wanted: Any) -> bool:
    if test in ("$eq", "$ne"):
        return bool(value == wanted) == (test == "$eq")
    if test not in COMPARISONS:
        raise ValueError(f"The filter {test} is not supported.")
    try:
        return bool(COMPARISONS[test](value, wanted))
    except TypeError:  # the field is missing, or of another type
        return False


def _matches(namespace: Namespace, condition: MatchCondition) -> bool:
    size = len(condition.path)
    part = namespace[:size] if condition.match_type == "prefix" else namespace[max(len(namespace) - size, 0) :]
    return len(part) == size and all(wanted in ("*", label) for wanted, label in zip(condition.path, part, strict=True))
