"""Stores an import's records, through the same functions as any other write."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from typing import Any

from django.db.models import Max

from agents.access.actor import Actor
from agents.base.validation import storable
from agents.errors import Invalid, NotFound
from memory.consolidation.runs import consolidate_session
from memory.consolidation.safeguards import same_wording
from memory.conversations.drafts import NewMessage
from memory.conversations.replays import same_words
from memory.conversations.sessions import find_session, record_messages
from memory.editing.adding import add_memory
from memory.models import Collection, ImportJob, Memory, Message, Status, Trigger
from memory.store import index
from memory.store.owners import check_learning
from memory.store.tombstones import FORGOTTEN, WAS_FORGOTTEN, Screen
from memory.text.echoes import BLANK
from memory.text.secrets import mask_secrets
from memory.transfer.export.restoring import Restorer
from memory.transfer.formats.messages import DEFAULT_SESSION
from memory.transfer.recognition import Earlier, earliest, origin_of
from memory.transfer.records import Exported, Fact, Record, Skip, Spoken
from memory.transfer.uploads import Stopped


class ForgotMeanwhile(Exception):
    pass


class Loader:
    def __init__(self, job: ImportJob, actor: Actor, user: str, agent: str) -> None:
        self._job, self._actor = job, actor
        self._owner: dict[str, Any] = {"user": user, "agent": agent}
        self._collections = Collection.objects.filter(tenant_id=job.tenant_id, user=job.collection.user_id)
        self._earlier = Earlier(job, actor)
        self._read_tombstones()
        self.restorer = Restorer(actor, user, agent, self._guard)

    def _last_forgetting(self) -> datetime | None:
        return self._collections.aggregate(last=Max("forgot_at"))["last"]

    def _read_tombstones(self) -> None:
        with self._actor.transaction():
            self._screen = Screen(self._collections, self._last_forgetting(), self._job.created_at)

    def _guard(self, collection: Collection) -> None:
        """Under the user's lock, just before each write."""
        if not ImportJob.objects.filter(pk=self._job.pk, lease=self._job.lease).exists():
            raise Stopped
        check_learning(collection)
        if self._last_forgetting() != self._screen.forgot_at:
            raise ForgotMeanwhile

    def store(self, records: Sequence[Record]) -> tuple[Counter[str], list[Skip]]:
        counts: Counter[str] = Counter()
        skips = [record for record in records if isinstance(record, Skip)]
        records = [record for record in records if not isinstance(record, Skip)]
        for _, alike in groupby(records, lambda record: record.session if isinstance(record, Spoken) else id(record)):
            group = list(alike)
            try:
                counts.update(self._store_screened(group))
            except Invalid as error:
                skips += [Skip(record.where, str(error)) for record in group]
        return counts + Counter(skipped=len(skips)), skips

    def _store_screened(self, group: list) -> dict[str, int]:
        while True:
            try:
                if isinstance(record := group[0], Exported):
                    return self._restore(record)
                return self._store_fact(record) if isinstance(record, Fact) else self._store_messages(group)
            except ForgotMeanwhile:
                self._read_tombstones()

    def _restore(self, record: Exported) -> dict[str, int]:
        with self._actor.transaction():
            if self._earlier.has_in_another_form(record):
                return {"known": 1}
            is_reworded = self._earlier.was_reworded(record)
        if is_reworded:
            return self._store_fact(Fact(record.where, {"text": storable(record.values["text"])}))
        counted_as = self.restorer.restore(record, self._screen)
        return {"other" if record.is_row and record.section == "sessions" else counted_as: 1}

    def _store_messages(self, group: list[Spoken]) -> dict[str, int]:
        session = group[0].session
        with self._actor.transaction():
            new = self._earlier.new_messages(group)
        messages = self._with_free_ids(session, [spoken.message for spoken in new])
        messages = [self._screened(message, spoken) for message, spoken in zip(messages, new, strict=True)]
        stored = record_messages(self._actor, **self._owner, session=session, messages=messages, guard=self._guard)
        return {"messages": len(stored), "known": len(group) - len(stored)}

    def _screened(self, message: NewMessage, spoken: Spoken) -> NewMessage:
        at = earliest(message.at, spoken.local_time)
        content = self._screen.blanked(message.content, at)
        calls = [self._screen.blanked_call(call, at) for call in message.tool_calls]
        if content == message.content and calls == list(message.tool_calls):
            return message
        return replace(message, content=content, tool_calls=calls, identified_by=message.identified_by or message)

    def _store_fact(self, fact: Fact) -> dict[str, int]:
        text, at = fact.fields["text"].strip(), earliest(fact.fields.get("occurred_at"), fact.local_time)
        if any(self._screen.stops(said, at) for said in {text, mask_secrets(text), *fact.other_wordings}):
            raise Invalid(WAS_FORGOTTEN)
        with self._actor.transaction():
            if self._earlier.has_fact(fact):
                return {"known": 1}
            misread = self._earlier.misread(fact)
            if misread and (misread.status != Status.ACTIVE or misread.text not in fact.other_wordings):
                return {"known": 1}  # it has been undone, replaced or corrected since
            fields = self._without_a_misleading_id(fact.fields)
        # The judge would misjudge history, a graph with its many subjects, or "My wife: lives in Rome".
        stands_alone = "status" not in fact.fields and fact.graph is None and not fact.other_wordings
        memory, is_new = add_memory(
            self._actor,
            **self._owner,
            **fields,
            reconcile=stands_alone,
            replaces=misread.uuid if misread else None,
            trigger=Trigger.IMPORT,
            origin=origin_of(fact),
            facts=fact.graph,
            guard=self._guard,
        )
        if memory.status == FORGOTTEN:
            raise Invalid(WAS_FORGOTTEN)
        return {"memories" if is_new else "known": 1}

    def _without_a_misleading_id(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Two files may both count from 1. With the id, other words would be dropped and the same words doubled."""
        if "external_id" not in fields:
            return fields
        stored, text = Memory.objects.filter(collection=self._job.collection_id), fields["text"].strip()
        is_taken = stored.filter(external_id=fields["external_id"]).exclude(text=text).exists()
        is_told = same_wording(self._job.collection, index.describe(Memory(text=text)))
        return {name: value for name, value in fields.items() if name != "external_id" or not (is_taken or is_told)}

    def _with_free_ids(self, session: str, messages: list[NewMessage]) -> list[NewMessage]:
        """Likewise for messages that name no session, and so share one."""
        if not session.startswith(DEFAULT_SESSION):
            return messages
        with self._actor.transaction():
            stored = Message.objects.filter(session__collection=self._job.collection_id, session__external_id=session)
            held = dict(
                stored.filter(external_id__in=[said.id for said in messages]).values_list("external_id", "content")
            )
        taken = {
            said.id
            for said in messages
            if (words := held.get(said.id or "")) and BLANK not in words and not same_words(words, said.content)
        }
        return [replace(said, id=None) if said.id in taken else said for said in messages]

    def end_session(self, session: str) -> None:
        found = find_session(self._actor, **self._owner, session=session)
        if found and not found.ended_at and not found.incognito:
            with suppress(NotFound):  # forgotten since an earlier import
                consolidate_session(self._actor, **self._owner, session=session, end=True)
