"""Adding memories, and the events by which a caller follows that."""

from dataclasses import replace
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.db.models import Q
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.access.directory import access_agent
from agents.api.fields import Input, Text
from agents.base.validation import clean_text
from agents.errors import Invalid
from agents.models import Permission
from memory.consolidation.candidates import GUIDANCE
from memory.consolidation.runs import access_run, consolidate_session, decisions_of, visible_runs
from memory.conversations.drafts import NewMessage
from memory.conversations.resent_words import screen_conversation
from memory.conversations.run_queue import uses_model
from memory.conversations.sessions import check_message_count, record_messages
from memory.editing.fields import clean_fields
from memory.editing.verbatim import store_verbatim
from memory.mem0.base import Mem0View, anything
from memory.mem0.filters import read_expiry, read_moment
from memory.mem0.identifiers import IDS, owner_and_labels
from memory.models import UNFINISHED, ConsolidationRun, Decision, Kind, Memory, Role, RunStatus, Verdict
from memory.store.owners import own_collection
from memory.text.echoes import BLANK
from memory.text.secrets import mask_conversation
from memory.transfer.formats import messages as formats
from memory.transfer.records import Reading, with_plain_keys

STATUSES = {
    RunStatus.QUEUED: "PENDING",
    RunStatus.RETRYING: "PENDING",
    RunStatus.RUNNING: "RUNNING",
    RunStatus.FAILED: "FAILED",
}
NOT_FOLLOWED = "No language model learns for this agent, so custom_instructions were not followed."
EVENTS = {Verdict.ADD: "ADD", Verdict.SUPERSEDE: "ADD", Verdict.UPDATE: "UPDATE"}


class AddInput(Input):
    messages = serializers.ListField(child=serializers.DictField(), allow_empty=False)
    user_id, agent_id, app_id, run_id = anything(), anything(), anything(), anything()
    filters = serializers.DictField(default=dict)
    infer = serializers.BooleanField(default=True)
    metadata = serializers.DictField(default=dict)
    timestamp, expiration_date = anything(), anything()
    async_mode = serializers.BooleanField(default=True)
    custom_instructions = Text(required=False, allow_null=True, allow_blank=True)
    # These choose between things of which we have one.
    version, output_format, enable_graph = anything(), anything(), anything()


class Add(Mem0View):
    def post(self, request: Request) -> Response:
        self.actor.require(Permission.WRITE)
        body = self.body(AddInput)
        if (other := body["filters"].keys() - set(IDS)) or any(
            body.get(name) not in (None, value) for name, value in body["filters"].items()
        ):
            raise Invalid(f"Cannot add by {', '.join(sorted(other))[:80] or 'two different ids'}.", field="filters")
        user, labels = owner_and_labels(self.actor, body | body["filters"])
        owner = {"user": user, "agent": self.actor.default_agent}
        at = None if body.get("timestamp") is None else read_moment(body["timestamp"], "timestamp")
        stamp = {"labels": labels, "metadata": body["metadata"], "expires_at": read_expiry(body.get("expiration_date"))}
        check_message_count(len(body["messages"]))
        messages = [
            formats.read(with_plain_keys(one), "messages", Reading()).message
            for one in filter(_has_words, body["messages"])
        ]
        if not messages:
            raise Invalid("Only text is remembered, and there is none.", field="messages")
        messages = screen_conversation(self.actor, user, [replace(one, at=at or one.at) for one in messages])
        previous = self._last_added(owner)
        if not body["infer"]:
            told = [said.content for said in messages if said.role != Role.SYSTEM]
            texts = [text for text in told if text.replace(BLANK, "").strip()]
            if access_agent(self.actor, owner["agent"]).mask_secrets:
                texts = mask_conversation(texts, after=previous)
            return Response(self._store_verbatim(owner, texts, stamp | ({"occurred_at": at} if at else {})))
        # Each call is a session of its own, whose run is the event.
        where: dict[str, Any] = owner | {"session": f"mem0-{uuid4().hex}"}
        said = [
            NewMessage(one.role, one.content, name=one.name, at=one.at, stamp=clean_fields(stamp)) for one in messages
        ]
        notice = {}
        if guidance := body.get("custom_instructions"):
            clean_text(guidance, "custom_instructions", limit=settings.MAX_MEMORY_CHARS, allow_blank=True)
            if uses_model(access_agent(self.actor, owner["agent"])):
                said.insert(0, NewMessage(Role.SYSTEM, guidance, name=GUIDANCE))
            else:
                notice = {"message": NOT_FOLLOWED}
        record_messages(self.actor, **where, messages=said, after=previous)
        run = consolidate_session(self.actor, **where, end=True, wait=not body["async_mode"])
        if body["async_mode"]:
            return Response({"event_id": run.uuid, "status": "PENDING"} | notice)
        event = show_event(self, run)
        return Response({"event_id": run.uuid, "status": event["status"], "results": event["results"]} | notice)

    def _last_added(self, owner: dict[str, Any]) -> str:
        """How the previous call ended. Calls share no session, yet one may answer the question that ended the last."""
        own = Memory.objects.filter(collection__in=own_collection(self.actor, **owner))
        verbatim = own.filter(Q(kind=Kind.EXCERPT) | Q(external_id__startswith="mem0-"))
        with self.actor.transaction():
            return verbatim.order_by("-pk").values_list("text", flat=True).first() or ""

    def _store_verbatim(self, owner: dict[str, Any], texts: list[str], stamp: dict[str, Any]) -> dict[str, Any]:
        for text in texts:  # so that a bad one stores none
            clean_fields({"text": text, **stamp})
        results, stored = [], []
        for text in texts:
            memory, is_new = store_verbatim(self.actor, **owner, id_prefix="mem0-", text=text, **stamp)
            results.append(_result(memory.uuid, "ADD" if is_new else "NONE", memory.text))
            stored.append(memory.pk)
        with self.actor.transaction():
            event = (
                Decision.objects.filter(memory__in=stored).order_by("pk").values_list("run__uuid", flat=True).first()
            )
        return {"message": "Stored.", "status": "SUCCEEDED", "event_id": event, "results": results}


def _has_words(message: dict[str, Any]) -> bool:
    """An image or a document alone is passed over."""
    content = message.get("content")
    parts = content if isinstance(content, list) else [content]
    return not all(isinstance(part, dict) and "text" not in part for part in parts)


def _result(memory_id: Any, event: str, text: str) -> dict[str, Any]:
    return {"id": memory_id, "event": event, "memory": text, "data": {"memory": text}}


def show_event(view: Mem0View, run: ConsolidationRun) -> dict[str, Any]:
    decisions = (
        decisions_of(view.actor, run.decisions.filter(verdict__in=list(EVENTS)))
        if Permission.READ in view.actor.permissions
        else []
    )
    return {
        "id": run.uuid,
        "event_type": "ADD" if run.session_id or run.trigger == "write" else "UPDATE",
        "status": STATUSES.get(RunStatus(run.status), "SUCCEEDED"),
        "payload": {},
        "metadata": None,
        "results": [
            _result(one.memory.uuid, EVENTS[Verdict(one.verdict)], one.memory.text) for one in decisions if one.memory
        ],
        "error": run.error or None,
        "latency": run.duration_ms,
        "created_at": run.created_at,
        "updated_at": run.finished_at or run.created_at,
        "started_at": run.created_at,
        "completed_at": None if run.status in UNFINISHED else run.finished_at,
    }


class Events(Mem0View):
    def get(self, request: Request, id: str | None = None) -> Response:
        if id:
            return Response(show_event(self, access_run(self.actor, id)))
        self.actor.require(Permission.READ)
        return Response(
            self.paged(visible_runs(self.actor).order_by("-pk"), lambda runs: [show_event(self, run) for run in runs])
        )
