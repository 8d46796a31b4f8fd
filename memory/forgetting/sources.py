"""Forgets a source: a session, or some of its messages. A fact stays for as long as anything else supports it."""

from collections import defaultdict
from collections.abc import Collection as Ids
from collections.abc import Sequence
from typing import Any

from django.db.models import F, Q, QuerySet
from django.db.models.functions import Greatest

from memory.consolidation.undo import hand_back_replaced
from memory.conversations.titles import clear_titles_if_empty
from memory.forgetting.logs import clear_model_text
from memory.forgetting.plans import Plan
from memory.forgetting.receipts import BLANKED, TITLES, Blanked, Forgotten
from memory.forgetting.removal import remove_only
from memory.forgetting.rewording import reword
from memory.forgetting.values import Passage
from memory.models import (
    TOLD_DIRECTLY,
    Decision,
    Kind,
    Memory,
    Message,
    ScratchEntry,
    Session,
    Source,
    Trigger,
    Verdict,
)
from memory.store import tombstones
from memory.store.reads import for_display
from memory.text.echoes import BLANK
from memory.text.sentences import Span
from memory.text.terms import terms


def forget_messages(collections: Ids[int], messages: QuerySet[Message], forgotten: Forgotten) -> None:
    """They stay in their sessions as `[forgotten]`."""
    plan = resting_on(messages)
    plan.said = [Passage(message, Span(0, len(message.content))) for message in messages]
    remove_only(collections, plan, forgotten)


def forget_sessions(collections: Ids[int], sessions: QuerySet[Session], forgotten: Forgotten) -> None:
    for session in sessions.select_related("collection"):
        # A lone "Thanks" would blank every other in later imports.
        words = Message.objects.filter(session=session).values_list("content", flat=True)
        tombstones.for_words(session.collection, words, least_terms=2)
        forget_opening(collections, session, session.message_count, forgotten)
    forgotten.counts.update(ScratchEntry.objects.filter(session__in=sessions).delete()[1])
    forgotten.counts.update(sessions.filter(Q(message_count=0) | Q(incognito=True)).delete()[1])


def forget_opening(
    collections: Ids[int], session: Session, count: int, forgotten: Forgotten, *, was_true: bool = True
) -> None:
    """The first `count` messages leave the session. They keep their ids, so that a replay cannot bring them back.

    If they were never true, what they replaced is current again, and they leave no mark that would stop an import.
    """
    messages = Message.objects.filter(session=session, position__lt=count)
    plan = resting_on(messages)
    if count == session.message_count:  # and whatever rested on messages that retention has emptied
        left = Memory.objects.filter(session=session).exclude(pk__in=plan.memories)
        plan.memories |= {memory.pk: memory for memory in for_display(left)}
    held = messages.exclude(content="", tool_calls=[]).order_by("position").values_list("external_id", "content")
    forgotten.blanked += [Blanked(session.external_id, message, [content]) for message, content in held]
    forgotten.counts[BLANKED] += len(held)
    messages.update(content="", name="", recallable=False, tool_calls=[], tool_call_id="")
    for rows in (Source.objects.filter(message__in=messages), Decision.objects.filter(message__in=messages)):
        forgotten.counts.update(rows.delete()[1])
    if not was_true:
        hand_back_replaced(plan.memories)
    remove_only(collections, plan, forgotten, for_good=was_true)
    sessions = Session.objects.filter(pk=session.pk)
    forgotten.counts.update(clear_model_text(sessions, Q(session=session)))
    sessions.update(
        forgotten_count=Greatest(F("forgotten_count"), count),
        claimed_count=Greatest(F("claimed_count"), count),
        withdrawn_count=gaps_in(session, max(count, session.forgotten_count), session.message_count),
    )
    forgotten.counts[TITLES] += clear_titles_if_empty(sessions)


def gaps_in(session: Session, start: int, end: int) -> int:
    return end - start - Message.objects.filter(session=session, position__gte=start, position__lt=end).count()


def resting_on(messages: QuerySet[Message]) -> Plan:
    """What rests on these messages alone. A fact that has other support lets go of them instead."""
    cited = Source.objects.filter(message__in=messages).values("memory")
    told_in = Q(session__in=messages.values("session"), position__in=messages.values("position"))
    memories = list(for_display(Memory.objects.filter(Q(pk__in=cited) | told_in)).order_by("pk"))
    facts = [memory for memory in memories if memory.kind != Kind.EXCERPT]
    support = _other_tellings(facts, messages)
    for fact in facts:
        if fact.pk in support:
            _let_go(fact, messages, support[fact.pk])
    return Plan({memory.pk: memory for memory in memories if memory.pk not in support})


def _other_tellings(facts: Sequence[Memory], messages: QuerySet[Message]) -> dict[int, list[str]]:
    """By fact: its wording in other messages, in direct writes and imports, and in corrections. The latest is last."""
    standing = Decision.objects.filter(memory__in=facts, undone_at=None).exclude(message__in=messages)
    is_correction = Q(run__trigger=Trigger.EDIT, before__fields__has_key="text")
    tellings = standing.filter(Q(message__isnull=False) | Q(run__trigger__in=TOLD_DIRECTLY) | is_correction)
    support: dict[Any, list[str]] = defaultdict(list)
    for decision in tellings.exclude(verdict=Verdict.IGNORE).order_by("pk"):
        if "status" not in decision.before.get("fields", {}):  # a model's delete is logged as a tool's write too
            support[decision.memory_id].append(decision.text)
    elsewhere = Source.objects.filter(memory__in=facts).exclude(message__in=messages).exclude(memory__in=list(support))
    for source in elsewhere.select_related("message").order_by("pk"):
        if terms(words := source.message.content[source.start : source.end].replace(BLANK, "")):
            support[source.memory_id].append(words)
    return dict(support)


def _let_go(fact: Memory, messages: QuerySet[Message], tellings: list[str]) -> None:
    """The fact no longer cites the messages, and loses any detail that only they gave."""
    Source.objects.filter(memory=fact, message__in=messages).delete()
    Decision.objects.filter(memory=fact, message__in=messages).delete()
    first = (
        Source.objects.filter(memory=fact).order_by("pk").values_list("message__session", "message__position").first()
    )
    session_id, position = first or (None, None)
    Memory.objects.filter(pk=fact.pk).update(session=session_id, position=position)
    history = Decision.objects.filter(memory=fact, undone_at=None).exclude(verdict=Verdict.IGNORE).order_by("pk")
    if (earliest := history.first()) and earliest.verdict != Verdict.SUPERSEDE:
        history.filter(pk=earliest.pk).update(verdict=Verdict.ADD, reason="It is the earliest telling left.", before={})
    if not set(terms(fact.text)) <= {term for text in tellings for term in terms(text)}:
        reword(fact, max(reversed(tellings), key=lambda text: len(set(terms(text)))))
