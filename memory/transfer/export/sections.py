"""Reads a user's rows as the records of an export, a few hundred at a time."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db.models import F, Q, QuerySet

from memory.models import (
    Collection,
    ConsolidationRun,
    Decision,
    Kind,
    Link,
    Memory,
    Mention,
    Message,
    Procedure,
    Relation,
    ScratchEntry,
    Session,
    Source,
    ToolRun,
    Trigger,
    Usage,
)
from memory.models.audit import WITH_WORK_LEFT
from memory.transfer.export import layout
from memory.transfer.export.layout import columns

BATCH = 200
Rows = Iterator[dict[str, Any]]


def _batches(rows: QuerySet, size: int = BATCH) -> Iterator[list[Any]]:
    ids = list(rows.values_list("pk", flat=True))
    for start in range(0, len(ids), size):
        yield list(rows.filter(pk__in=ids[start : start + size]))


def _by(rows: QuerySet, owner: str, *names: str, **renamed: str) -> dict[int, list[dict[str, Any]]]:
    """Some values of each row, listed under the row that `owner` names."""
    grouped = defaultdict(list)
    for key, *values in rows.order_by("pk").values_list(owner, *names, *renamed.values()):
        grouped[key].append(dict(zip((*names, *renamed), values, strict=True)))
    return grouped


class Sections:
    """A method for each of `layout.SECTIONS`. The caller is in the tenant's scope."""

    def __init__(self, collections: QuerySet[Collection], keys: list[dict[str, Any]], spaces: list[str]) -> None:
        self.keys = keys
        self.spaces = spaces
        self._owners = {
            key: {"agent": agent} | ({"space": space} if space else {})
            for key, agent, space in collections.values_list("pk", "agent__name", "space__name")
        }
        self._sessions = Session.objects.filter(collection__in=self._owners)
        self._memories = Memory.objects.filter(collection__in=self._owners)

    def sessions(self) -> Rows:
        for batch in _batches(self._sessions.order_by("pk")):
            notes = _by(ScratchEntry.objects.filter(session__in=batch), "session", *layout.NOTE)
            for session in batch:
                own = {**self._owners[session.collection_id], "id": session.external_id}
                own |= {"title": session.given_title} if session.given_title else {}
                yield own | columns(session, layout.SESSION + layout.SUMMARIES) | {"scratchpad": notes[session.pk]}

    def messages(self) -> Rows:
        open_runs = ConsolidationRun.objects.filter(WITH_WORK_LEFT, session__in=self._sessions)
        live = ConsolidationRun.objects.filter(trigger=Trigger.LIVE, session__in=self._sessions)
        read_live = dict(live.filter(reached__gt=F("session__claimed_count")).values_list("session", "reached"))
        unlearned = read_live | dict(open_runs.order_by("-reached").values_list("session", "reached"))
        messages = Message.objects.filter(session__in=self._sessions).select_related("session")
        for batch in _batches(messages.order_by("session", "position")):
            states = {name: f"memory__{name}" for name in layout.EXCERPT}
            cut = Source.objects.filter(message__in=batch, memory__kind=Kind.EXCERPT)
            excerpts = _by(cut, "message", "start", "end", id="memory__uuid", **states)
            for message in batch:
                session = message.session
                session.claimed_count = max(unlearned.get(session.pk, session.claimed_count), session.forgotten_count)
                marks = {mark: message.position < getattr(session, count) for mark, count in layout.MARKS.items()}
                own = {
                    **self._owners[session.collection_id],
                    "session": session.external_id,
                    "id": message.external_id,
                }
                pieces = sorted(excerpts[message.pk], key=lambda excerpt: excerpt["start"])
                yield own | columns(message, layout.MESSAGE) | marks | {"excerpts": pieces}

    def memories(self) -> Rows:
        """Excerpts are with their messages."""
        learned = self._memories.exclude(kind=Kind.EXCERPT).annotate(first_said_in=F("session__external_id"))
        for batch in _batches(learned.order_by("pk")):
            said = {"session": "message__session__external_id", "message": "message__external_id"}
            sources = _by(Source.objects.filter(memory__in=batch), "memory", "start", "end", **said)
            mentions = _by(
                Mention.objects.filter(memory__in=batch),
                "memory",
                name="entity__name",
                type="entity__type",
                alias="name",
            )
            ends = {"subject": "subject__name", "object": "object__name"}
            relations = _by(Relation.objects.filter(memory__in=batch), "memory", "predicate", **ends)
            procedures = _by(Procedure.objects.filter(memory__in=batch), "memory", *layout.PROCEDURE)
            reported = ToolRun.objects.filter(procedure__memory__in=batch)
            reports = _by(reported, "procedure__memory", "digest", *layout.OUTCOME)
            for memory in batch:
                record = {**self._owners[memory.collection_id], "id": memory.uuid} | columns(memory, layout.MEMORY)
                record |= {
                    "session": memory.first_said_in,
                    "sources": sources[memory.pk],
                    "relations": relations[memory.pk],
                }
                record["entities"] = sorted(
                    mentions[memory.pk], key=lambda mention: (mention["name"], mention["alias"])
                )
                for procedure in procedures[memory.pk]:
                    outcomes = {report.pop("digest"): report for report in reports[memory.pk]}
                    record["procedure"] = procedure | {"reports": list(outcomes), "outcomes": outcomes}
                yield record

    def links(self) -> Rows:
        for relation in ("replaced_by", "doubted_by"):
            related = self._memories.exclude(**{relation: None}).order_by("kind", "created_at", "pk")
            for origin, target in related.values_list("uuid", f"{relation}__uuid").iterator():
                yield {"origin": origin, "relation": relation, "target": target}
        links = Link.objects.filter(origin__collection__in=self._owners).order_by("pk")
        for origin, relation, target in links.values_list("origin__uuid", "relation", "target__uuid").iterator():
            yield {"origin": origin, "relation": relation, "target": target}

    def usages(self) -> Rows:
        names = (
            "reply__session__collection",
            "reply__session__external_id",
            "reply__external_id",
            "memory__uuid",
            "score",
            "reasons",
        )
        usages = Usage.objects.filter(reply__session__in=self._sessions).order_by("pk").values_list(*names)
        for collection_id, session, reply, memory, score, reasons in usages.iterator():
            yield {
                **self._owners[collection_id],
                "session": session,
                "message": reply,
                "memory": memory,
                "score": score,
                "reasons": reasons,
            }

    def runs(self) -> Rows:
        runs = ConsolidationRun.objects.filter(collection__in=self._owners).annotate(
            session_name=F("session__external_id")
        )
        for batch in _batches(runs.order_by("pk"), BATCH // 10):
            cited = {
                "memory": "memory__uuid",
                "session": "message__session__external_id",
                "message": "message__external_id",
            }
            decisions = _by(
                Decision.objects.filter(Q(memory=None) | Q(memory__collection__in=self._owners), run__in=batch),
                "run",
                *layout.DECISION,
                "compared",
                "before",
                id="uuid",
                **cited,
            )
            for run in batch:
                own = {**self._owners[run.collection_id], "id": run.uuid, "session": run.session_name}
                yield own | columns(run, layout.RUN) | self._with_public_ids(run, decisions[run.pk])

    def _with_public_ids(self, run: ConsolidationRun, decisions: list[dict[str, Any]]) -> dict[str, Any]:
        lists: list[list[Any]] = [run.shown, *(decision["compared"] for decision in decisions)]
        for decision in decisions:
            before = decision["before"] = {
                key: value for key, value in decision["before"].items() if key in ("fields", *layout.MEMORY_LISTS)
            }
            before.get("fields", {}).pop("replaced_by_id", None)
            lists += [before[key] for key in layout.MEMORY_LISTS if key in before]
        public = dict(self._memories.filter(pk__in={key for ids in lists for key in ids}).values_list("pk", "uuid"))
        for ids in lists:
            ids[:] = [public[key] for key in ids if key in public]
        return {"shown": run.shown, "decisions": decisions}
