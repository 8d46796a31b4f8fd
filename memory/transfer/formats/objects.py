"""Tells JSON records apart by their keys. A file may begin with an empty shell, so each is judged by itself."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from agents.base.digests import digests
from agents.base.validation import too_deep
from agents.errors import Invalid
from memory.transfer.formats import chatgpt, claude, facts, marks, mcp, messages, people
from memory.transfer.json_stream import Entry
from memory.transfer.records import (
    Fact,
    Owners,
    Reading,
    Records,
    Skip,
    Spoken,
    as_dict,
    as_list,
    first,
    label,
    plain_key,
    with_plain_keys,
)

LISTS = ("messages", "conversations", "results", "records", "memories", "facts", "entities", "relations", "data")
DEEPEST = 3  # lists within lists
MANIFEST = "This is a manifest, which only links to an export. Download the ZIP files that it lists, and import those."


def read_entries(
    entries: Iterable[Entry], prefix: str, reading: Reading, session: str = messages.DEFAULT_SESSION, depth: int = 0
) -> Records:
    listed, head = 0, {}
    around: dict[str, Any] = {}
    owners: Owners = {}
    for entry in entries:
        where = prefix.removesuffix(", ") or "the file"
        if entry.place is not None:
            where = f"{prefix}{entry.key}.{entry.place}" if entry.key else f"{prefix}record {entry.place + 1}"
        if not entry.place:  # once for each list, since the object around it may have as many fields as it has items
            around = with_plain_keys(entry.head)
            owners = _owners_around(around, entry.key)
        if entry.key == "messages":
            records = _in_conversation(entry.value, around, where, reading, session)
        else:
            records = read_value(
                entry.value, where, reading, session, depth, entry.key, is_one_of_many=entry.place is not None
            )
        for record in records:
            if owners and isinstance(record, Spoken | Fact):
                record = replace(record, owners=owners | record.owners)
            yield record
        if entry.key in ("results", "records"):
            listed, head = listed + 1, entry.head
    if listed and depth <= 1:
        facts.check_listing(head, listed, reading)


def _owners_around(around: dict[str, Any], key: str) -> Owners:
    """An object that says whose it is says so of everything listed in it."""
    named = {name: as_dict(value).get("id", value) for name, value in around.items()}
    named = {name: value for name, value in named.items() if type(value) in (str, int)}
    return people.owners_of(named, is_fact=key in ("memories", "facts"))


def _in_conversation(value: Any, head: dict[str, Any], where: str, reading: Reading, session: str) -> Records:
    reading.formats["messages"] = None
    try:
        if not isinstance(value, dict):
            raise Invalid("Must be an object.")
        # What the conversation says of itself holds for each message that is silent on it.
        inherited = {"when": first(head, *messages.TIME)}
        session = label(head, *messages.SESSION, "id") or session
        yield messages.read(inherited | with_plain_keys(value), where, reading, session)
    except Invalid as error:
        yield Skip(where, str(error))


def read_value(
    value: Any,
    where: str,
    reading: Reading,
    session: str,
    depth: int = 0,
    key: str = "",
    *,
    is_one_of_many: bool = True,
) -> Records:
    """`session` is for a message that names none."""
    prefix = "" if where == "the file" else f"{where}, "
    try:
        if isinstance(value, list) and depth < DEEPEST:
            entries = (Entry("", place, item, {}) for place, item in enumerate(value))
            yield from read_entries(
                entries, prefix, reading, _session_of(value) if is_one_of_many else session, depth + 1
            )
        elif isinstance(value, str) and value.strip():
            reading.formats["list"] = None
            yield Skip(where, reason) if (reason := marks.why_not_true(value)) else Fact(where, {"text": value})
        elif not isinstance(value, dict):
            yield Skip(where, "Must be an object.")
        elif found := _read_object(value, where, reading, session, key):
            reading.formats[found[0]] = None
            yield from found[1]
        elif depth < DEEPEST and (
            lists := [name for name in value if plain_key(name) in LISTS and isinstance(value[name], list)]
        ):
            entries = (
                Entry(plain_key(name), place, item, value) for name in lists for place, item in enumerate(value[name])
            )
            yield from read_entries(
                entries, prefix, reading, _session_of(value) if is_one_of_many else session, depth + 1
            )
        else:
            yield Skip(
                where,
                MANIFEST if ".zip" in str(value)[:5_000] else "It is no message, conversation or memory that is known.",
            )
    except Invalid as error:
        yield Skip(where, str(error))
    except RecursionError:  # the decoder just managed it, but from a shallower stack
        yield Skip(where, str(too_deep()))


def _read_object(
    value: dict[str, Any], where: str, reading: Reading, session: str, key: str
) -> tuple[str, Iterable[Any]] | None:
    record = with_plain_keys(value)
    if "mapping" in value:
        return "chatgpt", chatgpt.read(value, where, reading)
    if "chat_messages" in value:
        return "claude", claude.read(value, where, reading)
    if value.keys() & claude.MEMORY_KEYS:
        return "claude", claude.read_memory(value, where, reading)
    if record.get("type") == "entity" or key == "entities":
        return "mcp", mcp.read_entity(record, where)
    if record.get("type") == "relation" or key == "relations":
        # Mem0's graph calls the same three parts by other names.
        renamed = {
            "from": record.get("source"),
            "relationtype": record.get("relationship"),
            "to": first(record, "target", "destination"),
        }
        return "mcp", mcp.read_relation(renamed | record, where)
    if "memory" in record or isinstance(record.get("data"), str):
        return "mem0", [facts.read(record, where, reading)]
    if record.keys() & set(messages.ROLE):
        return "messages", [messages.read(record, where, reading, session)]
    if any(isinstance(record.get(name), str) for name in facts.TEXT):
        return "list", [facts.read(record, where, reading)]
    return None


def _session_of(conversation: Any) -> str:
    """For one of several that have no ids: by its opening, so that neither their order nor a later message matters."""
    said = as_list(with_plain_keys(conversation).get("messages")) if isinstance(conversation, dict) else conversation
    opening = [item for item in said if as_dict(item).get("role") not in ("system", "developer")][:2]
    # With the oldest key, which stays listed, and keyed because the id outlives the words.
    return f"{messages.DEFAULT_SESSION}-{digests('session', json.dumps(opening, sort_keys=True))[-1][:12]}"
