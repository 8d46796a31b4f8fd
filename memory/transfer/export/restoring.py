"""Puts the records of an export back as they were. Whatever is stored already is left as it is."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from typing import Any
from uuid import UUID, uuid5

from django.core.exceptions import ObjectDoesNotExist, ValidationError
from django.db import DataError, IntegrityError, transaction
from django.db.models import F, Model
from django.utils import timezone

from agents.access.actor import Actor
from agents.access.directory import access_agent, create_agent
from agents.access.spaces import check_member
from agents.base.validation import check_id, check_json, check_time_zone, storable
from agents.errors import Forbidden, Invalid, NotFound
from agents.models import EndUser
from memory.consolidation.changes import cite
from memory.consolidation.neighbours import topic_of
from memory.consolidation.safeguards import same_wording
from memory.conversations.drafts import NewMessage, draft_message
from memory.conversations.scratchpad import check_key_count
from memory.conversations.titles import clean_title
from memory.editing.fields import clean_fields
from memory.editing.known_ids import has_words
from memory.editing.recovery import UNDONE_BY, bring_back, study_archive
from memory.models import (
    UNFINISHED,
    Collection,
    ConsolidationRun,
    Decision,
    EntityType,
    Memory,
    Message,
    Procedure,
    RunStatus,
    ScratchEntry,
    Session,
    Status,
    ToolRun,
    Trigger,
    Usage,
)
from memory.store import excerpts, index
from memory.store.graph import store as graph
from memory.store.graph.fragments import GraphFragment, Named, Triple
from memory.store.owners import collections_of, open_collection
from memory.store.tombstones import WAS_FORGOTTEN, Screen
from memory.store.vectors import try_vectors_for
from memory.text.echoes import BLANK
from memory.text.sentences import Span
from memory.transfer.export import layout
from memory.transfer.export.layout import read_columns
from memory.transfer.records import Exported
from memory.transfer.times import Clock

MALFORMED = (
    KeyError,
    IndexError,
    OverflowError,
    RecursionError,
    TypeError,
    ValueError,
    AttributeError,
    ValidationError,
    ObjectDoesNotExist,
    DataError,
    IntegrityError,
)
Values = dict[str, Any]


class Restorer:
    """`restore` answers with what to count a record as."""

    def __init__(self, actor: Actor, user: str, agent: str, guard: Callable[[Collection], None]) -> None:
        self._actor, self._user, self._agent, self._guard = actor, user, agent, guard
        self._agents: dict[str | None, str | None] = {}
        self._exported_at: datetime | None = None
        self._brought_back: set[int] | None = None  # until the memories are all in
        self.sessions = 0
        self.was_paused = False
        self.warnings: dict[str, None] = {}

    def note_export(self, head: Exported) -> None:
        self._exported_at = Clock().read_if_possible(head.values.get("exported_at"))
        self.was_paused = head.values.get("learning_paused") is True

    def restore(self, record: Exported, screen: Screen) -> str:
        self._screen = screen
        # Free text by a model cannot be checked against tombstones, so it stays out of a file older than they are.
        self._is_stale = bool(screen.forgot_at and (self._exported_at is None or self._exported_at <= screen.forgot_at))
        try:
            return getattr(self, f"_restore_{record.section}")(record.values)
        except MALFORMED:
            raise Invalid("It is not as Recallery writes it.") from None

    @contextmanager
    def _locked(self, values: Values) -> Iterator[Collection]:
        agent = self._agent_for(values.get("agent", self._agent))
        with open_collection(self._placed(values.get("space")), self._user, agent) as collection:
            self._guard(collection)
            self._owner: Values = {"tenant_id": collection.tenant_id}
            self._user_id = collection.user_id
            yield collection

    def _placed(self, space: str | None) -> Actor:
        """What was said in a space returns there, unless the import names another. An import never joins a space."""
        if space is None or self._actor.space:
            return self._actor
        try:
            check_member(self._actor, self._user, [check_id(space, "space")])
        except NotFound:
            self.warnings["The user is not in some of the file's spaces. What they had put there is now private."] = (
                None
            )
            return self._actor
        return self._actor.within(space)

    def _agent_for(self, name: str | None) -> str | None:
        if name not in self._agents:
            try:
                self._actor.check_agent(name)
                with suppress(NotFound):
                    self._agents[name] = name and access_agent(self._actor, name).name
                if name not in self._agents:
                    self._agents[name] = create_agent(self._actor, name=name).name
            except Forbidden:
                self._agents[name] = self._agent
                self.warnings["Some of the file's agents are missing or out of reach. Their data went to this one."] = (
                    None
                )
        return self._agents[name]

    def _possible_ids(self, exported: str) -> list[UUID]:
        """A row keeps its id, unless the original is still in this installation."""
        return [UUID(exported), uuid5(UUID(exported), str(self._user_id))]

    def _insert(self, row: Any, exported: str, insert: Callable[[], Any]) -> None:
        row.uuid, other = self._possible_ids(exported)
        try:
            with transaction.atomic():
                insert()
        except IntegrityError:
            row.pk, row.uuid = None, other
            insert()

    def _find(self, model: type[Model], exported: str | None) -> Any:
        rows = model.objects.filter(collection__user=self._user_id)  # type: ignore[attr-defined]
        return exported and rows.filter(self._actor.reach(), uuid__in=self._possible_ids(exported)).first()

    def _message(self, collection: Collection, values: Values) -> Message | None:
        said = Message.objects.filter(session__collection=collection, session__external_id=values["session"])
        return said.filter(external_id=values["message"]).first() if values["message"] else None

    def _restore_user(self, values: Values) -> str:
        zone = check_time_zone(values.get("time_zone", "UTC"))
        with self._locked({}) as collection:
            EndUser.objects.filter(pk=collection.user_id or 0, time_zone="UTC").update(time_zone=zone)
        return "other"

    def _restore_sessions(self, values: Values) -> str:
        self.sessions += 1
        columns = read_columns(Session, values, layout.SESSION + (() if self._is_stale else layout.SUMMARIES))
        notes = [] if self._is_stale else _notes_of(values)
        with self._locked(values) as collection:
            if collection.agent is None:
                raise ValueError
            columns["given_title"] = "" if self._is_stale else clean_title(values.get("title", ""), collection.agent)
            session, is_new = Session.objects.get_or_create(
                **self._owner, collection=collection, external_id=check_id(values["id"], "id")
            )
            if not is_new:
                return "known"
            Session.objects.filter(pk=session.pk).update(**columns)
            for note in notes:
                ScratchEntry.objects.create(**self._owner, session=session, **note)
        return "other"

    def _restore_messages(self, values: Values) -> str:
        place = {"session": values["session"], "message": check_id(values["id"], "id")}
        with self._locked(values) as collection:
            if self._message(collection, place):
                return "known"
        message = Message(external_id=values["id"], **read_columns(Message, values, layout.MESSAGE))
        checked = NewMessage(
            message.role,
            message.content,
            name=message.name,
            tool_calls=message.tool_calls,
            tool_call_id=message.tool_call_id,
        )
        message.tool_calls = [
            self._screen.blanked_call(call, message.at) for call in draft_message(checked, 0).tool_calls
        ]
        message.local_time.utcoffset()  # raises if the offset is impossible
        pieces = self._excerpts_of(message, values.get("excerpts", ()))
        vectors = try_vectors_for([excerpt.memory for excerpt, _ in pieces])
        with self._locked(values) as collection:
            session = Session.objects.get(collection=collection, external_id=values["session"])
            created_at, message.tenant_id = message.created_at, collection.tenant_id
            message.session, message.position = session, session.message_count
            message.save()
            Message.objects.filter(pk=message.pk).update(created_at=created_at or message.created_at)
            covered = [
                count
                for mark, count in layout.MARKS.items()
                if values.get(mark) and getattr(session, count) == message.position
            ]
            Session.objects.filter(pk=session.pk).update(
                **dict.fromkeys(["message_count", *covered], message.position + 1)
            )
            for excerpt, exported in pieces:
                self._insert(excerpt.memory, exported, partial(excerpts.store, collection, [excerpt], vectors))
        return "messages"

    def _excerpts_of(self, message: Message, exported: Sequence[Values]) -> list[tuple[excerpts.Excerpt, str]]:
        """As they were cut, unless something in the message has been forgotten since."""
        written, message.content = message.content, self._screen.blanked(message.content, message.at)
        if written != message.content:
            return [(excerpt, str(excerpt.memory.uuid)) for excerpt in excerpts.cut(message)]
        pieces = []
        for values in exported:
            for excerpt in excerpts.cut(message, _span(values))[:1]:
                for name, value in self._checked(read_columns(Memory, values, layout.EXCERPT)).items():
                    setattr(excerpt.memory, name, value)
                pieces.append((excerpt, values["id"]))
        return pieces

    def _checked(self, columns: Values) -> Values:
        clean_fields(columns)
        for label in columns.get("labels", ()):
            check_id(label.split("=", 1)[1], "labels")
        return columns

    def _restore_memories(self, values: Values) -> str:
        memory = index.describe(
            Memory(**self._checked(read_columns(Memory, values, layout.MEMORY) | {"text": values["text"]}))
        )
        memory.topic = None if "procedure" in values else memory.topic or topic_of(memory.category)
        with self._locked(values) as collection:
            if self._is_known(collection, memory, values):
                return "known"
        vectors = try_vectors_for([memory])
        with self._locked(values) as collection:
            said = [
                (message, _span(source))
                for source in values.get("sources", ())
                if (message := self._message(collection, source))
            ]
            lost_its_words = self._is_stale and any(
                BLANK in span.of(message.content) or not span.of(message.content) for message, span in said
            )
            if lost_its_words or self._screen.stops(memory.text, memory.stated_at):
                raise Invalid(WAS_FORGOTTEN)
            if first := next(
                (message for message, _ in said if message.session.external_id == values.get("session")), None
            ):
                memory.session_id, memory.position = first.session_id, first.position
            vectors.attach(collection, [memory])
            self._insert(memory, values["id"], partial(index.add, collection, [memory]))
            cite(memory, said, is_new=True)
            graph.attach(collection, memory, _graph_of(values))
            if "procedure" in values:
                self._restore_procedure(collection, memory, values["procedure"])
        return "memories"

    def _is_known(self, collection: Collection, memory: Memory, values: Values) -> bool:
        stored = Memory.objects.filter(collection=collection)
        if self._find(Memory, values["id"]):
            return True
        named = stored.filter(external_id=memory.external_id or "").first()
        if named and "procedure" not in values and not has_words(named, memory.text):
            raise Invalid("A memory with other words has this id.")
        return bool(
            named
            or (memory.status == Status.ACTIVE and same_wording(collection, memory))
            or stored.filter(occurred_at=memory.occurred_at, created_at=memory.created_at, text=memory.text).exists()
        )

    def _restore_procedure(self, collection: Collection, memory: Memory, values: Values) -> None:
        procedure = Procedure(
            **self._owner, collection=collection, memory=memory, **read_columns(Procedure, values, layout.PROCEDURE)
        )
        if not procedure.successes <= procedure.runs > 0:
            raise ValueError
        procedure.save()
        outcomes = values.get("outcomes", {})
        ToolRun.objects.bulk_create(
            ToolRun(
                **self._owner,
                procedure=procedure,
                digest=check_id(digest, "reports"),
                **read_columns(ToolRun, outcomes.get(digest, {}), layout.OUTCOME),
            )
            for digest in values["reports"]
        )

    def _restore_links(self, values: Values) -> str:
        with self._locked({}):
            origin, target = self._find(Memory, values["origin"]), self._find(Memory, values["target"])
            if not (origin and target):
                return "other"  # it led to the agent's own knowledge, or to something forgotten
            if values["relation"] == "doubted_by":
                doubted = Memory.objects.filter(pk=origin.pk, collection=target.collection_id).exclude(pk=target.pk)
                doubted.update(doubted_by=target)
            elif values["relation"] != "replaced_by":
                graph.link(origin, [(values["relation"], target)])
            elif (origin.outdated or origin.status != Status.ACTIVE) and origin.collection_id == target.collection_id:
                Memory.objects.filter(pk=origin.pk, replaced_by=None).exclude(pk=target.pk).update(replaced_by=target)
        return "other"

    def _restore_usages(self, values: Values) -> str:
        with self._locked(values) as collection:
            if (reply := self._message(collection, values)) and (memory := self._find(Memory, values["memory"])):
                Usage.objects.get_or_create(
                    **self._owner,
                    reply=reply,
                    memory=memory,
                    defaults=read_columns(Usage, values, ("score", "reasons")),
                )
        return "other"

    def _restore_runs(self, values: Values) -> str:
        run = ConsolidationRun(**read_columns(ConsolidationRun, values, layout.RUN))
        if self._brought_back is None:
            self._bring_back()
        with self._locked(values) as collection:
            if (
                self._find(ConsolidationRun, values["id"])
                or ConsolidationRun.objects.filter(collection=collection, created_at=run.created_at).exists()
            ):
                return "known"
            if self._is_stale:
                raise Invalid("Something was forgotten after this was exported, and its log may quote it.")
            if run.status in UNFINISHED or run.can_be_retried:
                # The messages that it had not reached are marked as waiting, and get a run of their own.
                run.status = run.status if run.status == RunStatus.UNDONE else RunStatus.SUCCEEDED
                run.end = run.reached
            run.tenant_id, run.collection, run.shown = (
                collection.tenant_id,
                collection,
                self._keys(values.get("shown", ())),
            )
            run.session = Session.objects.filter(collection=collection, external_id=values.get("session") or "").first()
            self._insert(run, values["id"], run.save)
            for decided in values.get("decisions", ()):
                self._restore_decision(run, decided)
        if run.trigger == Trigger.DECAY:
            self._bring_back(pk__in=run.decisions.values("memory"), renewed_at__lt=F("archived_at"))
        return "other"

    def _bring_back(self, **among: Any) -> None:
        """An older release's export has standing facts in its archive. The log may show more of them to be so."""
        with self._actor.transaction():
            collections = collections_of(self._actor, self._user, self._actor.agent)
        own = Memory.objects.filter(collection__in=collections, **among)
        judge = study_archive(self._actor.tenant_id, own)
        with self._locked({}):
            self._brought_back = {*(self._brought_back or ()), *bring_back(own, judge)}

    def _restore_decision(self, run: ConsolidationRun, values: Values) -> None:
        memory = self._find(Memory, values["memory"])
        if values["memory"] and not (memory and memory.collection_id == run.collection_id):
            return
        before: Values = {
            key: self._keys(values["before"][key]) for key in layout.MEMORY_LISTS if key in values["before"]
        }
        if "fields" in values["before"]:
            before["fields"] = self._checked(read_columns(Memory, values["before"]["fields"], layout.MEMORY))
        decision = Decision(
            **self._owner, run=run, memory=memory, before=before, **read_columns(Decision, values, layout.DECISION)
        )
        decision.message, decision.compared = self._message(run.collection, values), self._keys(values["compared"])
        if run.trigger == Trigger.DECAY and decision.memory_id in (self._brought_back or ()) and not decision.undone_at:
            decision.undone_at, decision.undone_by = timezone.now(), UNDONE_BY
        self._insert(decision, values["id"], decision.save)

    def _keys(self, exported: Sequence[str]) -> list[int]:
        possible = [self._possible_ids(key) for key in exported]
        own = Memory.objects.filter(self._actor.reach(), collection__user=self._user_id)
        found = dict(own.filter(uuid__in=[key for pair in possible for key in pair]).values_list("uuid", "pk"))
        return [found[key] for pair in possible for key in pair if key in found]


def _notes_of(session: Values) -> list[Values]:
    notes = [read_columns(ScratchEntry, note, layout.NOTE) for note in session.get("scratchpad", ())]
    for note in notes:
        check_id(note["key"], "key")
        check_json(note["value"], "value")
    check_key_count(sum(note["expires_at"] > timezone.now() for note in notes))
    return notes


def _span(values: Values) -> Span:
    span = Span(int(values["start"]), int(values["end"]))
    if not 0 <= span.start <= span.end:
        raise ValueError
    return span


def _graph_of(values: Values) -> GraphFragment:
    entities = [
        Named(storable(own["name"]), EntityType(own["type"]), own["alias"]) for own in values.get("entities", ())
    ]
    by_name = {entity.name: entity for entity in entities}
    triples = [
        Triple(by_name[own["subject"]], storable(own["predicate"]), by_name[own["object"]])
        for own in values.get("relations", ())
    ]
    return GraphFragment(entities, triples)
