"""One memory, batches and feedback."""

from collections import defaultdict
from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.fields import Choice, Input, Text
from agents.errors import NotFound
from agents.models import Permission
from memory.consolidation.history import history_of
from memory.editing.fields import clean_fields
from memory.editing.revising import note_feedback, revise_memories, revise_memory
from memory.forgetting import forget
from memory.mem0.adding import EVENTS
from memory.mem0.base import Mem0View, anything, show_all
from memory.mem0.filters import read_expiry, read_moment, read_uuid
from memory.mem0.identifiers import ids_of, reachable
from memory.models import Kind, Message, Verdict
from memory.store.owners import locked_collections
from memory.store.reads import ShownMemory, for_display

MOST_IN_A_BATCH = 1_000


class Update(Input):
    text = Text(required=False)
    metadata = serializers.DictField(required=False, allow_null=True)
    timestamp, expiration_date = anything(), anything()


class NamedMemoryInput(Input):
    memory_id = Text()


class BatchItem(Update, NamedMemoryInput):
    pass


class UpdateBatch(Input):
    memories = serializers.ListField(child=BatchItem(), max_length=MOST_IN_A_BATCH)


class DeleteBatch(Input):
    memories = serializers.ListField(child=NamedMemoryInput(), max_length=MOST_IN_A_BATCH)


class DeleteQuery(Input):
    delete_linked = serializers.BooleanField(default=False)


class FeedbackInput(NamedMemoryInput):
    feedback = Choice(["POSITIVE", "NEGATIVE", "VERY_NEGATIVE"], allow_null=True, default=None)
    feedback_reason = Text(allow_null=True, allow_blank=True, default=None)


def _changes(update: dict[str, Any]) -> dict[str, Any]:
    changes = {name: update[name] for name in ("text", "metadata") if update.get(name) is not None}
    if update.get("timestamp") is not None:
        changes["occurred_at"] = read_moment(update["timestamp"], "timestamp")
    if "expiration_date" in update:
        changes["expires_at"] = read_expiry(update["expiration_date"])
    return clean_fields(changes)


class Changing(Mem0View):
    def find(self, *ids: str) -> list[ShownMemory]:
        """All of them or none, so that a batch with a wrong id changes nothing."""
        wanted = [read_uuid(one, "memory_id") for one in ids]
        with self.actor.transaction():
            found = for_display(reachable(self.actor)).in_bulk(wanted, field_name="uuid")
        if len(found) < len(set(wanted)):
            raise NotFound("No such memory.")
        return [found[key] for key in wanted]

    def show(self, memory: ShownMemory) -> Response:
        with self.actor.transaction():
            return Response(show_all([memory], None if Permission.READ in self.actor.permissions else ["id"])[0])

    def forget_all(self, memories: list[Any], *, copies: bool = True) -> int:
        """Returns how many learned memories went, older versions included."""
        self.actor.require(Permission.ERASE)
        gone = [
            forget(
                self.actor, user=user, ids=[memory.uuid for memory in memories if memory.user == user], copies=copies
            ).memories
            for user in {memory.user for memory in memories}
        ]
        return sum(memory.kind != Kind.EXCERPT for memories in gone for memory in memories)


class One(Changing):
    def get(self, request: Request, id: str) -> Response:
        self.actor.require(Permission.READ)
        self.query()
        return self.show(self.find(id)[0])

    def put(self, request: Request, id: str) -> Response:
        return self.show(revise_memory(self.actor, self.find(id)[0].uuid, **_changes(self.body(Update))))

    def delete(self, request: Request, id: str) -> Response:
        linked, count = self.query(DeleteQuery)["delete_linked"], self.forget_all(self.find(id))
        return Response(
            {"message": "The memory is forgotten."} | ({"cascade_count": max(count - 1, 0)} if linked else {})
        )


class HistoryView(Changing):
    def get(self, request: Request, id: str) -> Response:
        self.query()
        [memory] = self.find(id)
        changes = [one for one in history_of(self.actor, id).decisions if one.verdict in EVENTS and not one.undone_at]
        with self.actor.transaction():
            said = Message.objects.in_bulk([one.message_id for one in changes if one.message_id])
        entries = []
        for one in changes:
            old = one.previous_text or (one.text if one.verdict == Verdict.UPDATE else None)
            source = [
                {"role": message.role, "content": message.content} for message in [said.get(one.message_id)] if message
            ]
            entry = {"id": one.uuid, "memory_id": memory.uuid, "event": EVENTS[Verdict(one.verdict)], "input": source}
            entry |= {
                "old_memory": old,
                "new_memory": one.text,
                "created_at": one.created_at,
                "updated_at": one.created_at,
            }
            entries.append(entry | ids_of(memory) | {"metadata": memory.metadata or None})
        return Response(entries)


class Batch(Changing):
    def put(self, request: Request) -> Response:
        items = self.body(UpdateBatch)["memories"]
        edits: dict[UUID, dict[str, Any]] = defaultdict(dict)
        for memory, item in zip(self.find(*(item["memory_id"] for item in items)), items, strict=True):
            edits[memory.uuid] |= _changes(item)
        revise_memories(self.actor, edits)
        return Response({"message": f"Updated {len(items)} memories."})

    def delete(self, request: Request) -> Response:
        items = self.body(DeleteBatch)["memories"]
        self.actor.require(Permission.ERASE)
        memories = self.find(*(item["memory_id"] for item in items))
        with locked_collections(self.actor.tenant_id, [memory.collection_id for memory in memories]):
            self.forget_all(memories)
        return Response({"message": f"Forgot {len(items)} memories."})


class Feedback(Changing):
    def post(self, request: Request) -> Response:
        body = self.body(FeedbackInput)
        [memory] = self.find(body.pop("memory_id"))
        verdict = (body["feedback"] or "withdrawn").lower().replace("_", " ")
        return Response(
            {"id": note_feedback(self.actor, memory.uuid, verdict, body["feedback_reason"] or "").uuid, **body}
        )
