"""Recognises what an import has stored before, whatever has become of it, and in whichever time zone it was read."""

import json
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from typing import Any
from uuid import NAMESPACE_URL, UUID, uuid5
from zoneinfo import ZoneInfo

from django.db.models import Exists, OuterRef, QuerySet

from agents.access.actor import Actor
from agents.base.digests import digests
from agents.base.validation import storable
from memory.conversations.drafts import NewMessage
from memory.models import Decision, ImportJob, Kind, Memory, Message, Session, Status
from memory.transfer.records import Exported, Fact, Spoken
from memory.transfer.times import Clock
from memory.transfer.wordings import Wordings

OFFSETS = [timedelta(minutes=minutes) for minutes in range(-12 * 60, 14 * 60 + 1, 15)]


class Earlier:
    """What the user had when an import began. The caller is in the tenant's scope."""

    def __init__(self, job: ImportJob, actor: Actor) -> None:
        assert job.collection.user
        self._job = job
        self._zones = [UTC, ZoneInfo(job.options.get("time_zone") or "UTC"), ZoneInfo(job.collection.user.time_zone)]
        self._memories = Memory.objects.filter(actor.reach(), collection__user=job.collection.user_id)
        earlier = self._memories.filter(pk__lte=job.options.get("last_memory", 0))
        imported = Decision.objects.filter(memory=OuterRef("pk"), origin__isnull=False)
        self._wordings, self._imported_wordings = Wordings(earlier), Wordings(earlier.filter(Exists(imported)))

    def has_fact(self, fact: Fact) -> bool:
        text = fact.fields["text"].strip()
        if fact.is_our_own and fact.local_time and self._wordings.has(text, fact.local_time.replace(tzinfo=UTC)):
            return True
        older = _first_release_origins(fact, fact.as_written.strip() or text, self._zones)
        return self._decisions([origin_of(fact), *older]).exists()

    def misread(self, fact: Fact) -> Memory | None:
        """The same item of a list as the first releases stored it, without what its parents say."""
        if not fact.other_wordings:
            return None
        origins = [one for text in fact.other_wordings for one in _first_release_origins(fact, text, self._zones)]
        # Once it has been put right, the same words under another parent are another fact.
        decisions = self._decisions(origins).exclude(memory__replaced_by__text__endswith=f": {fact.other_wordings[0]}")
        decision = decisions.select_related("memory").first()
        return decision.memory if decision else None

    def _decisions(self, origins: list[UUID]) -> QuerySet[Decision]:
        return Decision.objects.filter(origin__in=origins, run__collection=self._job.collection_id)

    def new_messages(self, group: list[Spoken]) -> list[Spoken]:
        """Leaves out those that are known by a unique id, and says what the others are to be known by."""
        stored = self._messages(group[0].session)
        unique = stored.filter(external_id__in=[spoken.message.id for spoken in group if spoken.has_unique_id])
        known = set(unique.values_list("external_id", flat=True))
        group = [spoken for spoken in group if spoken.message.id not in known]
        return [replace(spoken, message=said) for spoken, said in zip(group, _identified(group, stored), strict=True)]

    def _messages(self, session: str) -> QuerySet[Message]:
        sessions = Session.objects.filter(collection=self._job.collection_id, created_at__lt=self._job.created_at)
        return Message.objects.filter(session__in=sessions.filter(external_id=session))

    def has_in_another_form(self, record: Exported) -> bool:
        """Whether a record of our export is stored under another id or agent, where restoring would not find it."""
        values = record.values
        if record.section == "messages" and record.is_row:
            # The first releases gave every message of our CSV to the import's agent.
            same = {"external_id": storable(values["id"]), "at": values["at"]}
            return self._messages(storable(values["session"])).filter(**same).exists()
        at = Clock().read_if_possible(str(values.get("occurred_at"))) if record.section == "memories" else None
        if not (at and isinstance(values.get("text"), str)) or self._with_id(values.get("id")):
            return False
        # Restoring knows a copy by its time of creation, unless it came in as a plain fact.
        return (self._imported_wordings if "created_at" in values else self._wordings).has(values["text"], at)

    def was_reworded(self, record: Exported) -> bool:
        """Whether someone has typed new words into a row of our CSV."""
        if not (record.is_row and record.section == "memories" and record.values["status"] == Status.ACTIVE):
            return False
        memory, text = self._with_id(record.values["id"]), record.values["text"]
        return memory is not None and memory.text != text and not self._wordings.has(text, memory.occurred_at)

    def _with_id(self, exported: Any) -> Memory | None:
        """A restored memory keeps its id, or has one derived from it."""
        try:
            own = UUID(str(exported))
        except ValueError:
            return None
        return self._memories.filter(uuid__in=[own, uuid5(own, str(self._job.collection.user_id))]).first()


def origin_of(fact: Fact) -> UUID:
    """From the fact as the file has it: its words, its id, and its date before any time zone is applied."""
    at = fact.local_time.replace(tzinfo=UTC) if fact.local_time else fact.fields.get("occurred_at")
    return _uuid(
        {"text": fact.fields["text"].strip(), "id": fact.fields.get("external_id"), "at": at and at.timestamp()}
    )


def _first_release_origins(fact: Fact, text: str, zones: list[tzinfo]) -> list[UUID]:
    """The origins that the first releases may have given it. They applied a time zone, and did not record which."""
    moments = [fact.fields.get("occurred_at")]
    if local := fact.local_time:
        # The same event may happen twice in a day, so only the likely `zones` are tried for one.
        is_event = fact.fields.get("kind") == Kind.EPISODIC and local.time() != time()
        moments = [local.replace(tzinfo=zone) for zone in (zones if is_event else map(timezone, OFFSETS))]
    return [_uuid([text, fact.fields.get("external_id"), at and at.timestamp()]) for at in moments]


def _uuid(parts: Any) -> UUID:
    return uuid5(NAMESPACE_URL, json.dumps(parts))


def _identified(group: list[Spoken], stored: QuerySet[Message]) -> list[NewMessage]:
    """The messages, each to be known by its time as written, or as the first releases stored it among `stored`."""
    readings = {spoken.local_time: _readings(spoken.local_time) for spoken in group if spoken.local_time}
    earlier = (
        stored.filter(at__in={at for moments in readings.values() for at in moments}) if readings else stored.none()
    )
    times = dict(earlier.values_list("external_id", "at"))
    held = set(times.values())

    def known_by(message: NewMessage, local: datetime) -> NewMessage:
        candidates = (replace(message, at=at) for at in readings[local] if at in held)
        found = next((one for one in candidates if times.keys() & _first_release_ids(one)), None)
        return replace(message, identified_by=found or replace(message, at=local.replace(tzinfo=UTC)))

    return [known_by(spoken.message, spoken.local_time) if spoken.local_time else spoken.message for spoken in group]


def _readings(local: datetime) -> list[datetime]:
    return [local.replace(tzinfo=UTC) - offset for offset in OFFSETS]


def _first_release_ids(message: NewMessage) -> list[str]:
    assert message.at
    tools = [list(message.tool_calls), message.tool_call_id] if message.tool_calls or message.tool_call_id else []
    parts = [message.place, message.role, message.name or None, message.at.isoformat(), message.content, *tools]
    return digests("message id", json.dumps(parts))


def earliest(at: datetime | None, local_time: datetime | None) -> datetime | None:
    """The earliest that it can have been said. No choice of time zone may put it after it was forgotten."""
    return local_time.replace(tzinfo=UTC) - OFFSETS[-1] if local_time else at
