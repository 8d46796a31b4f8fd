"""The rows of Recallery's own CSV export, read as the records of its JSON export so that they are restored alike."""

from contextlib import suppress
from typing import Any
from uuid import UUID, uuid4

from django.utils import timezone

from agents.base.validation import parse_json, storable
from agents.errors import Invalid
from memory.models import Role, Status
from memory.store.graph.extraction import read_graph
from memory.text.sentences import Span, pieces, sentences
from memory.text.terms import fingerprint
from memory.transfer.formats import facts
from memory.transfer.records import Exported, Reading, Records, Skip, as_dict

Row = dict[str, str]  # with plain keys, and without its empty cells
MEMORY_FIELDS = ("text", "kind", "occurred_at", "importance", "pinned", "category", "tags", "metadata")


def section_of(row: Row) -> str | None:
    """A row that someone added has no id of ours, and is read like any other table's."""
    record = row.get("record", "").lower() if {"id", "date", "text"} <= row.keys() else ""
    if record == "memory":
        with suppress(ValueError):
            UUID(row["id"])
            return "memories"
    return "messages" if record == "message" and {"session", "role"} <= row.keys() else None


class Rows:
    def __init__(self, reading: Reading, *, has_agents: bool) -> None:
        self._reading, self._has_agents = reading, has_agents
        self._session: dict[str, Any] = {}
        self._is_current: dict[int, bool] = {}  # by fingerprint

    def note_memory(self, row: Row) -> None:
        """A file with no details does not say which messages are outdated, but its ended memories show many."""
        key = fingerprint(storable(row["text"]))
        self._is_current[key] = self._is_current.get(key) or _status(row) == Status.ACTIVE

    def read(self, row: Row, section: str, where: str) -> Records:
        agent = {"agent": row.get("agent")} if self._has_agents else {}
        try:
            values = (self._memory if section == "memories" else self._message)(row, where) | agent
        except Invalid as error:
            yield Skip(where, str(error))
            return
        space = {"space": values["space"]} if "space" in values else {}
        if section == "messages" and self._session != (session := agent | space | {"id": row["session"]}):
            self._session = session
            yield Exported(where, "sessions", session, is_row=True)
        yield Exported(where, section, values, is_row=True)

    def _memory(self, row: Row, where: str) -> dict[str, Any]:
        fields, now = facts.read(row, where, self._reading).fields, timezone.now()
        since = min(fields.get("occurred_at", now), now)
        usual = {"stated_at": since, "valid_from": since, "valid_until": fields.get("valid_until")}
        usual["archived_at"] = now if _status(row) == Status.ARCHIVED else None
        shown = {name: fields[name] for name in MEMORY_FIELDS if name in fields}
        return usual | _details(row) | shown | _graph(fields["text"]) | {"id": row["id"], "status": _status(row)}

    def _message(self, row: Row, where: str) -> dict[str, Any]:
        role, text, at = row["role"].strip().lower(), row["text"], self._reading.clock.read(row["date"], where)
        # Learning from it again would bring back what was undone. What it taught is in the same file.
        usual: dict[str, Any] = {"consolidated": True, "recallable": role != Role.SYSTEM}
        if "details" not in row:
            usual["excerpts"] = [self._excerpt(storable(text), span) for span in pieces(text)]
        said = {"session": row["session"], "id": row["id"], "role": role, "name": row.get("name", "")}
        return usual | _details(row) | said | {"content": text, "at": at}

    def _excerpt(self, text: str, span: Span) -> dict[str, Any]:
        said = [sentence.of(span.of(text)) for sentence in sentences(span.of(text))]
        is_outdated = not all(self._is_current.get(fingerprint(sentence), True) for sentence in said)
        return {"id": str(uuid4()), "start": span.start, "end": span.end, "outdated": is_outdated}


def _status(row: Row) -> str:
    return row.get("status", Status.ACTIVE).strip().lower()


def _details(row: Row) -> dict[str, Any]:
    try:
        return as_dict(parse_json(row.get("details", "{}"), "details"))
    except ValueError:
        raise Invalid("It is not as Recallery writes it.", field="details") from None


def _graph(text: str) -> dict[str, Any]:
    found = read_graph(storable(text[:1_000]))
    ends = [end for triple in found.triples for end in (triple.subject, triple.object)]
    return {
        "entities": [{"name": one.name, "type": one.type, "alias": one.alias} for one in (*found.entities, *ends)],
        "relations": [
            {"subject": triple.subject.name, "predicate": triple.predicate, "object": triple.object.name}
            for triple in found.triples
        ],
    }
