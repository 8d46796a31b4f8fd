"""Deleting by scope, and the scopes themselves."""

import ast
import json
from collections import Counter
from typing import Any

from django.db.models import Min
from rest_framework.request import Request
from rest_framework.response import Response

from agents.access.directory import visible_users
from agents.api.fields import Input, Text
from agents.errors import Invalid
from agents.models import Permission
from memory.conversations.run_queue import log_run
from memory.forgetting import erase_user
from memory.mem0.changing import Changing
from memory.mem0.filters import read_filters
from memory.mem0.identifiers import IDS, STAND_IN, reachable
from memory.models import Trigger
from memory.store.owners import locked_collection
from memory.store.reads import for_display

TYPES = [name.removesuffix("_id") for name in IDS]
LONGEST_LITERAL = 4_000


class DeleteAllQuery(Input):
    user_id, agent_id, app_id, run_id = (Text(required=False) for _ in IDS)
    metadata, filters = Text(required=False), Text(required=False)


def _parse(text: str, field: str) -> Any:
    """The client writes a dictionary into the address as Python prints it."""
    for parse in (json.loads, ast.literal_eval) if len(text) <= LONGEST_LITERAL else ():
        try:
            return json.loads(json.dumps(parse(text)))
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            continue
    raise Invalid(f"Must be a JSON object of up to {LONGEST_LITERAL:,} characters.", field=field)


class Deleting(Changing):
    def forget_matching(self, filters: dict[str, Any]) -> Response:
        self.actor.require(Permission.ERASE)
        with self.actor.transaction():
            memories = list(for_display(reachable(self.actor).filter(read_filters(self.actor.tenant_id, filters))))
        count, event = self.forget_all(memories, copies=False), None
        if memories:
            with locked_collection(self.actor.tenant_id, memories[0].collection_id) as collection:
                event = collection and log_run(collection, Trigger.MANUAL, self.actor.label).uuid
        return Response({"message": f"Forgot {count} memories.", "event_id": event})


class DeleteAll(Deleting):
    def delete(self, request: Request) -> Response:
        query = self.query(DeleteAllQuery)
        parts = [
            _parse(value, name) if name == "filters" else {name: _parse(value, name) if name == "metadata" else value}
            for name, value in query.items()
        ]
        return self.forget_matching({"AND": parts} if parts else {})


class EntitiesView(Deleting):
    def get(self, request: Request) -> Response:
        self.actor.require(Permission.READ)
        with self.actor.transaction():
            users = visible_users(self.actor).exclude(external_id__startswith=STAND_IN).order_by("pk")
            found = [("user", *row) for row in users.values_list("external_id", "created_at")]
            labelled = reachable(self.actor).exclude(labels=[]).values_list("labels").annotate(first=Min("created_at"))
            since = {label: first for labels, first in labelled.order_by("-first") for label in labels}
        found += [(*label.split("_id=", 1), first) for label, first in sorted(since.items())]
        shown = [
            {
                "id": f"{kind}:{name}",
                "name": name,
                "type": kind,
                "owner": "recallery",
                "metadata": None,
                "created_at": first,
                "updated_at": first,
            }
            for kind, name, first in found
        ]
        totals = Counter(kind for kind, _, _ in found)
        return Response(self.paged(shown, list) | {f"total_{kind}s": totals[kind] for kind in TYPES})


class EntityView(Deleting):
    def delete(self, request: Request, kind: str, name: str) -> Response:
        self.query()
        if kind not in TYPES:
            raise Invalid(f"Must be one of: {', '.join(TYPES)}.", field="type")
        if kind != "user":
            return self.forget_matching({f"{kind}_id": {"eq": name}})
        erase_user(self.actor, name)
        return Response({"message": "The user is erased.", "event_id": None})
