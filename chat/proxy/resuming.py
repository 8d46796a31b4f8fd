"""Finds the session that a client's conversation continues, and what in it is new.

History of which there is no record is never stored, only the turn that it ends with. Erasure leaves no trace of a
person, so a chat that goes on after one cannot be told from a chat that began elsewhere.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from uuid import uuid4

from django.conf import settings
from django.db.models import Count, Max, QuerySet

from agents.access.actor import Actor
from chat.commands.recognition import Intent, read_command
from chat.proxy.unkept import unkept_in
from chat.proxy.versions import earlier_version, is_rewording, replies_to
from memory.conversations.drafts import NewMessage
from memory.conversations.replays import same_words, tells_nothing, was_forgotten
from memory.conversations.resent_words import Unkept, turn_start
from memory.conversations.sessions import sessions_of
from memory.models import Message, Role, Session

PREFIX = "openai-"
RECENT_SESSIONS, COMPARED_ENDINGS, COMPARED_MESSAGES = 200, 20, 40


@dataclass(frozen=True)
class Headers:
    """What a client says about its conversation."""

    session: str | None = None
    incognito: bool = False
    repeats: bool = False  # the same request again is a retry or a regeneration, and never a new turn
    stores: bool = True
    is_whole: bool = False  # the client always sends the whole chat


@dataclass(frozen=True)
class Conversation:
    messages: Sequence[NewMessage]
    repeats: bool
    is_whole: bool = False


@dataclass(frozen=True)
class Resumed:
    session: str
    missed: Sequence[NewMessage] = ()  # to be stored before the last message
    stores_last: bool = True
    is_said_again: bool = False  # the last message is a new turn, though its id is known
    is_new: bool = False  # there is no record of the conversation, or of this part of it
    replaced: Sequence[Message] = ()  # the earlier version of the last message, with its replies
    may_hold_forgotten: bool = False  # the last message, since that version has lost words
    is_known: bool = False  # the last message's id is in the session
    stored: Session | None = None
    unkept: Unkept = field(default_factory=Unkept)


def resume(actor: Actor, user: str, agent: str, messages: Sequence[NewMessage], headers: Headers) -> Resumed:
    conversation, name = Conversation(messages, headers.repeats, headers.is_whole), headers.session
    with actor.transaction():
        sessions = sessions_of(actor, user, agent)
        if name and headers.incognito and sessions.filter(external_id=name, incognito=False).exists():
            name = f"incognito-{name}"  # a session cannot turn incognito, and the chat must go on
        continuing = cache(partial(_continue, conversation=conversation))
        session = sessions.filter(external_id=name).first() if name else _recognise(sessions, conversation, continuing)
        resumed = continuing(session) if session else _without_record(name or PREFIX + uuid4().hex, messages)
        return replace(resumed, stored=session, unkept=unkept_in(messages, len(resumed.missed) + 1, session))


def _recognise(
    sessions: QuerySet[Session], conversation: Conversation, continuing: Callable[[Session], Resumed]
) -> Session | None:
    """The latest of two: the session that ends as the history does, and the one that has most of its messages."""
    recent = list(
        sessions.filter(external_id__startswith=PREFIX, incognito=False).order_by("-active_at")[:RECENT_SESSIONS]
    )
    earlier = conversation.messages[:-1]
    # The usual case: the latest session goes on.
    if recent and _ends_with(recent[0], earlier):
        return recent[0]
    sharing = _sharing_most(recent, conversation)
    # A session that ends so is likelier than an edit of another that opened with the same words.
    is_edit = sharing and continuing(sharing).replaced
    for session in recent[:COMPARED_ENDINGS]:
        if (session == sharing and not is_edit) or _ends_with(session, earlier):
            return session
    return sharing


def _sharing_most(recent: list[Session], conversation: Conversation) -> Session | None:
    messages = conversation.messages
    ids = [message.id for message in messages if message.role != Role.ASSISTANT][-COMPARED_MESSAGES:]
    known = Message.objects.filter(session__in=recent, external_id__in=ids)
    counted = known.values_list("session").annotate(shared=Count("pk"), active=Max("session__active_at"))
    by_key = {session.pk: session for session in recent}
    for key, shared, _ in counted.order_by("-shared", "-active")[:COMPARED_ENDINGS]:
        session = by_key[key]
        if shared > 1 or _one_is_enough(known.filter(session=session)[0], session, conversation, session == recent[0]):
            return session
    return None


def _one_is_enough(stored: Message, session: Session, conversation: Conversation, is_latest: bool) -> bool:
    """Whether a single shared message shows a session to be the conversation's. Many chats open with the same words."""
    *earlier, last = conversation.messages
    if stored.external_id != last.id:
        place = next(place for place, message in enumerate(earlier) if message.id == stored.external_id)
        return place > 0 or all(message.role != Role.USER for message in earlier[1 : turn_start(conversation.messages)])
    if was_forgotten(stored, session):
        return bool(earlier) or Role.USER not in _roles_after(stored)
    return is_latest and not _is_said_again(stored, session, conversation)


def _ends_with(session: Session, earlier: Sequence[NewMessage]) -> bool:
    """Whether the session's last exchange is the history's, for clients that send only their last few messages."""
    if not earlier or earlier[-1].role != Role.ASSISTANT:
        return False
    stored = Message.objects.filter(session=session).order_by("-position").only("role", "content", "listing")
    reply = stored.first()
    if not (reply and reply.role == Role.ASSISTANT and reply.content and _was_shown_as(reply, earlier[-1].content)):
        return False
    asked = next((message for message in reversed(earlier) if message.role == Role.USER), None)
    return asked is None or any(same_words(one.content, asked.content) for one in stored.filter(role=Role.USER)[:1])


def _was_shown_as(reply: Message, sent: str) -> bool:
    """The list of what a request forgot is shown after its reply, and is not stored."""
    return same_words(reply.content, sent) or (reply.listing and sent.startswith(f"{reply.content}\n"))


def _without_record(session: str, messages: Sequence[NewMessage]) -> Resumed:
    start = turn_start(messages)
    # A request that ends with a tool's result, or continues a reply, carries on a turn that was sent before.
    is_prefill = (
        start == 0 and all(message.role == Role.USER for message in messages[:-1]) and not messages[-1].tool_calls
    )
    if messages[-1].role == Role.USER or is_prefill:
        return Resumed(session, messages[start:-1], is_new=True)
    return Resumed(session, stores_last=False, is_new=True)


def _continue(session: Session, conversation: Conversation) -> Resumed:
    messages, name = conversation.messages, session.external_id
    recent = messages[-settings.MAX_MESSAGES - 2 :]
    stored = Message.objects.filter(session=session)
    known = {one.external_id: one for one in stored.filter(external_id__in=[message.id for message in recent])}
    if last := known.get(messages[-1].id or ""):
        is_said_again = last.role == Role.USER and _is_said_again(last, session, conversation)
        if is_said_again and conversation.is_whole and not read_command(messages[-1].content):
            # Another reply to a message further up. The turn moves to the end.
            return Resumed(name, is_said_again=True, replaced=[last, *replies_to(last)])
        return Resumed(name, is_said_again=is_said_again, is_known=True)
    if messages[-1].role == Role.USER and _ends_with(session, messages[:-1]):
        return Resumed(name)
    anchor = max((place for place, message in enumerate(messages) if message.id in known), default=None)
    if anchor is None:
        resumed = replace(_without_record(name, messages), is_new=False)
        return _as_an_edit(resumed, session, conversation) if conversation.is_whole and len(messages) == 1 else resumed
    missed = messages[anchor + 1 : -1]
    if missed and missed[0].role == Role.ASSISTANT:
        # Our own reply, which the client may have changed, is stored already.
        following = known[messages[anchor].id or ""].position + 1
        missed = missed[stored.filter(position=following, role=Role.ASSISTANT).exists() :]
    return Resumed(name, missed) if missed else _as_an_edit(Resumed(name), session, conversation)


def _as_an_edit(resumed: Resumed, session: Session, conversation: Conversation) -> Resumed:
    """A program may also branch off to ask something else, as Open WebUI does with a message that has no history."""
    *history, last = conversation.messages
    if last.role != Role.USER or not (old := earlier_version(session, conversation.messages)):
        return resumed
    is_edit = (conversation.is_whole and history) or is_rewording(old.content, last.content)
    replaced = [old, *replies_to(old)] if is_edit else []
    return replace(resumed, replaced=replaced, may_hold_forgotten=was_forgotten(old, session))


def _is_said_again(known: Message, session: Session, conversation: Conversation) -> bool:
    """Whether known words are a new turn, and not a retry or a request for another reply. Forgotten ones stay so."""
    question, later = conversation.messages[-1], _roles_after(known)
    command = read_command(question.content)
    if command and command.intent != Intent.REMEMBER:
        return bool(later)
    if was_forgotten(known, session) and not tells_nothing(question.content):
        return False
    # A client that asks for another reply sends what led to it. With nothing before them, answered words are new.
    has_history = turn_start(conversation.messages) > 0 and known.position > 0
    return Role.USER in later or (_is_answered(known) and not has_history and not conversation.repeats)


def _is_answered(asked: Message) -> bool:
    """Not if it has only led to a tool call. An agent that is handed the turn may be sent the message alone."""
    last = Message.objects.filter(session=asked.session_id, position__gt=asked.position).order_by("position").last()
    return bool(last and last.role == Role.ASSISTANT and not last.tool_calls)


def _roles_after(message: Message) -> set[str]:
    later = Message.objects.filter(session=message.session_id, position__gt=message.position)
    return set(later.values_list("role", flat=True).distinct())
