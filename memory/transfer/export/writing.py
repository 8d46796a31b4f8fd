"""Writes an export: JSON that imports again whole, or CSV or Markdown for people."""

import csv
import json
import re
from collections.abc import Callable, Iterable
from datetime import datetime
from itertools import groupby
from typing import Any, TextIO

from django.db import connection, transaction
from django.utils import timezone

from agents.access.actor import Actor
from agents.access.directory import access_user
from agents.access.keys import describe_keys
from agents.access.spaces import list_spaces
from agents.models import EndUser, Permission
from memory.models import Status
from memory.store.owners import all_collections_of
from memory.transfer.export import layout
from memory.transfer.export.sections import Sections

COLUMNS = (
    "record id agent session role name kind status text date importance pinned category tags metadata details".split()
)
# What else an import needs to restore a row. They share its last cell, as JSON.
MEMORY_DETAILS = tuple("space by_agent external_id speaker labels explicit session sources procedure".split())
MEMORY_DETAILS += ("stated_at", "valid_from", "valid_until", "expires_at", "archived_at", "created_at")
MESSAGE_DETAILS = ("space", "utc_offset", "recallable", "off_record", "listing", *layout.MARKS)
EXCERPT_DETAILS = ("id", "start", "end", "status", "outdated", "valid_until", "expires_at", "archived_at")
MARKDOWN_TITLE = "What is remembered about "
# A spreadsheet would run the first as a formula, and make a number, a date or a truth value of the others.
NOT_TEXT = re.compile(r"\s*[=+\-@'＝＋－＠]|[\t\r\n]|\s*\d[\d\s.,:/%eE+-]*$|(?i:true|false)$")
MARKUP = re.compile(r"[\\`*_\[\]<>|&~#!]|^[-+=]|(?<=^\d)[.)]|(?<=^\d\d)[.)]")


def export_user(actor: Actor, user: str, out: TextIO, format: str = "json") -> None:
    """As of one moment, with every agent that the actor may reach."""
    actor.require(Permission.READ)
    with transaction.atomic():
        connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        exported_at = timezone.now()  # before the snapshot, so that any later forgetting is known to be later
        with actor.transaction():
            spaces = list(list_spaces(actor, user=user).order_by("name").values_list("name", flat=True))
            sections = Sections(all_collections_of(actor, user, None), describe_keys(actor, user), spaces)
            WRITERS[format](out, access_user(actor, user), sections, exported_at)


def _dump(value: Any) -> str:
    return json.dumps(
        value,
        ensure_ascii=False,
        default=lambda other: other.isoformat() if isinstance(other, datetime) else str(other),
    )


def _write_json(out: TextIO, user: EndUser, sections: Sections, exported_at: datetime) -> None:
    """A record on each line."""
    head = {"format": layout.FORMAT, "version": layout.VERSION, "exported_at": exported_at}
    own = (
        {"id": user.external_id}
        | layout.columns(user, layout.USER)
        | {"keys": sections.keys, "spaces": sections.spaces}
    )
    out.write(_dump(head | {"user": own})[:-1])
    for section in layout.SECTIONS:
        out.write(f',\n"{section}": [')
        for place, record in enumerate(getattr(sections, section)()):
            out.write(("," if place else "") + "\n" + _dump(record))
        out.write("\n]")
    out.write("}\n")


def _said(sections: Sections) -> Iterable[dict[str, Any]]:
    """These formats could not mark a session as incognito."""
    hidden = {_session_of(one | {"session": one["id"]}) for one in sections.sessions() if one["incognito"]}
    return (said for said in sections.messages() if said["content"] and _session_of(said) not in hidden)


def _session_of(message: dict[str, Any]) -> tuple[str, str, str]:
    return message["agent"], message["session"], message.get("space", "")


def _learned(sections: Sections, now: datetime) -> Iterable[dict[str, Any]]:
    return (memory for memory in sections.memories() if not memory["expires_at"] or memory["expires_at"] > now)


def _write_csv(out: TextIO, user: EndUser, sections: Sections, exported_at: datetime) -> None:
    out.write("\ufeff")  # or Excel takes it for Windows-1252
    table = csv.DictWriter(out, COLUMNS, quoting=csv.QUOTE_ALL)
    table.writeheader()

    def write(record: str, values: dict[str, Any], date: datetime, **others: Any) -> None:
        cells = {name: value for name, value in (values | others).items() if name in COLUMNS}
        guarded = {
            name: f"'{cell}" if isinstance(cell, str) and NOT_TEXT.match(cell) else cell for name, cell in cells.items()
        }
        table.writerow(guarded | {"record": record, "date": date.isoformat()})

    for memory in _learned(sections, exported_at):
        metadata = _dump(memory["metadata"]) if memory["metadata"] else ""
        details = _dump(_some(memory, MEMORY_DETAILS))
        write(
            "memory", memory, memory["occurred_at"], tags=", ".join(memory["tags"]), metadata=metadata, details=details
        )
    for message in _said(sections):
        excerpts = [_some(excerpt, EXCERPT_DETAILS) for excerpt in message["excerpts"]]
        details = _dump(_some(message, MESSAGE_DETAILS) | {"excerpts": excerpts})
        write("message", message, message["at"], text=message["content"], details=details)


def _some(record: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: record[name] for name in names if record.get(name) not in (None, "", [])}


def _plain(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _write_markdown(out: TextIO, user: EndUser, sections: Sections, exported_at: datetime) -> None:
    """What is not a current fact is quoted, which also keeps an import of this file from taking it for one."""
    out.write(f"# {MARKDOWN_TITLE}{_plain(user.external_id)}, as of {exported_at:%Y-%m-%d}\n\n")
    for memory in _learned(sections, exported_at):
        if memory["status"] == Status.ACTIVE:
            out.write(f"- [{memory['occurred_at']:%Y-%m-%d}] {_plain(memory['text'])}\n")
    out.write("\n## No longer current\n\n")
    for memory in _learned(sections, exported_at):
        if memory["status"] != Status.ACTIVE:
            out.write(f"> {memory['occurred_at']:%Y-%m-%d}, {memory['status']}: {_plain(memory['text'])}\n\n")
    for (agent, session, space), messages in groupby(_said(sections), _session_of):
        out.write(f"## Conversation {_plain(session)} with {_plain(agent)}{space and f' in {_plain(space)}'}\n\n")
        for message in messages:
            lines = "  \n> ".join(map(_plain, message["content"].splitlines()))
            out.write(
                f"> **{_plain(message['name'] or message['role'])}**, {message['at']:%Y-%m-%d %H:%M} UTC: {lines}\n\n"
            )


WRITERS: dict[str, Callable[[TextIO, EndUser, Sections, datetime], None]] = {
    "json": _write_json,
    "csv": _write_csv,
    "markdown": _write_markdown,
}
