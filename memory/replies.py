"""Replies, and the memories that each was given."""

from collections import defaultdict
from collections.abc import Sequence

from agents.actor import Actor
from agents.errors import Conflict
from memory import excerpts
from memory.blanking import blank, repeats_of
from memory.models import Memory, Message, Usage
from memory.owners import lock_collection
from memory.reads import for_display
from memory.recall import Hit
from memory.sessions import NewMessage, append_messages, draft_message, messages_in
from memory.vectors import try_vectors_for


def record_reply(actor: Actor, *, to: Message, reply: NewMessage, given: Sequence[Hit], mask: bool) -> Message:
    """A model takes seconds, so what it was shown may have been forgotten by now."""
    draft = draft_message(reply, 0, mask=mask)
    cut = excerpts.cut(draft)
    vectors = try_vectors_for([excerpt.memory for excerpt in cut])
    with actor.scope():
        collection = lock_collection(to.session.collection_id)
        if collection is None or not Message.objects.filter(pk=to.pk, content=to.content).exists():
            raise Conflict("The message was forgotten before its reply was ready.")
        if not append_messages(collection, to.session.external_id, [draft]):
            return messages_in(to.session).get(external_id=draft.external_id)
        excerpts.store(collection, cut, vectors)
        left = set(Memory.objects.filter(pk__in=[hit.memory.pk for hit in given]).values_list("pk", flat=True))
        Usage.objects.bulk_create(
            Usage(tenant_id=actor.tenant_id, memory=hit.memory, reply=draft, score=hit.score)
            for hit in given
            if hit.memory.pk in left
        )
        if repeats := repeats_of([hit.memory.text for hit in given if hit.memory.pk not in left], draft):
            blank(collection, draft, repeats)
    return draft


def given_to(actor: Actor, replies: Sequence[Message]) -> dict[int, list[Hit]]:
    """By reply, best first."""
    given: dict[int, list[Hit]] = defaultdict(list)
    with actor.scope():
        usages = list(Usage.objects.filter(reply__in=replies).order_by("-score", "pk"))
        memories = for_display(Memory.objects.all()).in_bulk([usage.memory_id for usage in usages])
    for usage in usages:
        if memory := memories.get(usage.memory_id):
            given[usage.reply_id].append(Hit(memory, usage.score))
    return given
