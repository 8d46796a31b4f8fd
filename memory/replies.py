"""Replies, and what each was given."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import OuterRef, Q, QuerySet

from agents.access.actor import Actor
from agents.errors import Conflict
from memory.buffers.copies import drop_copies
from memory.buffers.window import Said
from memory.conversations.drafts import NewMessage, draft_message, mask_drafts
from memory.conversations.sessions import append_messages, messages_in
from memory.conversations.tool_calls import change_arguments
from memory.forgetting.blanking import blank
from memory.models import Memory, Message, Session, Usage
from memory.recall import Hit
from memory.store import excerpts
from memory.store.outside import SAW_ONLY_THE_SPACE
from memory.store.owners import locked_collection
from memory.store.reads import for_display
from memory.store.vectors import try_vectors_for
from memory.text.echoes import Closeness, Echoes
from memory.text.sentences import Span, sentences


@dataclass
class Work:
    """What went into a reply besides its memories."""

    history: Sequence[Said] = ()
    summary: str = ""
    steps: list[NewMessage] = field(default_factory=list)  # tool calls and their results
    model: str = ""
    prompt_tokens: int = 0
    completion_tokens: int = 0
    shortfall: str = ""  # why the reply is not whole
    provider_fields: dict[str, Any] = field(default_factory=dict)  # to be stored with it


def record_reply(
    actor: Actor, *, to: Message, reply: NewMessage, given: Sequence[Hit], mask: bool, work: Work | None = None
) -> Message:
    """Store a reply with its tool calls and the memories that it was given, all or none.

    A model takes seconds, so what it saw may have been forgotten by now. Such words are blanked.
    """
    work = work or Work()
    drafts = [draft_message(message, 0) for message in (*work.steps, reply)]
    if mask:
        mask_drafts(drafts, after=to.content)
    draft = drafts[-1]
    draft.model, draft.prompt_tokens, draft.completion_tokens = work.model, work.prompt_tokens, work.completion_tokens
    draft.error, draft.provider_fields = work.shortfall, work.provider_fields
    if actor.is_bound_to_space:
        draft.provider_fields = draft.provider_fields | {SAW_ONLY_THE_SPACE: True}
    draft.recallable &= not _may_carry_over(actor, to, draft, given)
    cut = excerpts.cut(draft, mask=mask)
    vectors = try_vectors_for([excerpt.memory for excerpt in cut])
    with locked_collection(actor.tenant_id, to.session.collection_id) as collection:
        if collection is None or not Message.objects.filter(pk=to.pk, content=to.content).update(error=""):
            raise Conflict("The message was forgotten before its reply was ready.")
        if known := messages_in(to.session).filter(external_id=draft.external_id).first():
            return known
        lost = Echoes.of(forgotten_since(to, given, work))
        for step in drafts:
            step.tool_calls = change_arguments(step.tool_calls, lambda value: lost.blank_json(value, Closeness.ANSWER))
        append_messages(collection, to.session.external_id, drafts)
        excerpts.store(collection, cut, vectors)
        left = _still_there(given)
        Usage.objects.bulk_create(
            Usage(tenant_id=actor.tenant_id, memory=hit.memory, reply=draft, score=hit.score, reasons=list(hit.reasons))
            for hit in given
            if hit.memory.pk in left
        )
        if repeats := lost.spans_in(draft.content, Closeness.ANSWER):
            blank(collection, {draft: repeats})
            drop_copies(Session.objects.filter(pk=draft.session_id))
    return draft


def _may_carry_over(actor: Actor, asked: Message, reply: Message, given: Sequence[Hit]) -> bool:
    """Whether recalling the reply could take words into a space, or keep a space's for someone who leaves it."""
    foreign = [hit.memory for hit in given if hit.memory.space != actor.space and (hit.memory.user or hit.memory.space)]
    if actor.space is None:
        return bool(foreign and Echoes.of(one.text for one in foreign).spans_in(reply.content, Closeness.ANSWER))
    earlier = Usage.objects.filter(reply__session=asked.session_id, memory__collection__user__isnull=False)
    with actor.transaction():
        return bool(foreign) or earlier.exclude(memory__collection__space__name=actor.space).exists()


def forgotten_since(asked: Message, given: Sequence[Hit], work: Work) -> list[str]:
    """What a model was shown and is no longer stored. The caller is in the tenant's scope."""
    left = _still_there(given)
    lost = [hit.memory.text for hit in given if hit.memory.pk not in left]
    if not Session.objects.filter(pk=asked.session_id, seal=asked.session.seal).exists():
        stored = "\n".join(messages_in(asked.session).values_list("content", flat=True))
        summarized = [line.partition(": ")[2] or line for line in work.summary.splitlines()]
        for text in (asked.content, *summarized, *(said.content for said in work.history)):
            lost += [span.of(text) for span in sentences(text) if span.of(text) not in stored]
    return lost


def _still_there(given: Sequence[Hit]) -> set[int]:
    return set(Memory.objects.filter(pk__in=[hit.memory.pk for hit in given]).values_list("pk", flat=True))


def record_failure(actor: Actor, asked: Message, error: str) -> None:
    with actor.transaction():
        Message.objects.filter(pk=asked.pk).update(error=error)


def blank_messages(actor: Actor, messages: Sequence[Message]) -> None:
    """Blank whole messages of one session, such as a command that named what to forget."""
    with locked_collection(actor.tenant_id, messages[0].session.collection_id) as collection:
        if collection:
            stored = dict(Message.objects.filter(pk__in=[said.pk for said in messages]).values_list("pk", "content"))
            for message in messages:
                message.content = stored.get(message.pk, "")
            blank(collection, {message: [Span(0, len(message.content))] for message in messages if message.content})
            drop_copies(Session.objects.filter(pk=messages[0].session_id))


def given_to(actor: Actor, replies: Sequence[Message]) -> dict[int, list[Hit]]:
    """The memories that each reply was given, best first."""
    given: dict[int, list[Hit]] = defaultdict(list)
    with actor.transaction():
        usages = list(Usage.objects.filter(reply__in=replies).order_by("-score", "pk"))
        memories = for_display(Memory.objects.filter(_still_visible(actor))).in_bulk(
            [usage.memory_id for usage in usages]
        )
    for usage in usages:
        if memory := memories.get(usage.memory_id):
            given[usage.reply_id].append(Hit(memory, usage.score, reasons=tuple(usage.reasons)))
    return given


def _still_visible(actor: Actor) -> Q:
    return Q(collection__space=None) | actor.reach(shared=True)


def with_given(messages: QuerySet[Message]) -> QuerySet[Message]:
    usages = Usage.objects.filter(reply=OuterRef("pk")).order_by("-score", "pk")
    return messages.annotate(given=ArraySubquery(usages.values("memory__uuid")))
