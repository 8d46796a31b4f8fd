"""Finds the stored turn that a client's message takes the place of, because the user edited it."""

from difflib import SequenceMatcher

from django.db.models import Min

from memory.models import Message, Role, Session

ALIKE = 0.5  # the share of words that an edit leaves in place, at least
COMPARED_WORDS = 300


def said_after(session: Session, position: int) -> list[Message]:
    """The message after a position, and the rest of its turn. The caller is in the tenant's scope."""
    later = Message.objects.filter(session=session, position__gt=position, position__gte=session.forgotten_count)
    rows = (
        later.exclude(role=Role.SYSTEM)
        .only("role", "position", "content", "tool_call_id", "session")
        .order_by("position")
    )
    if (first := rows.first()) is None:
        return []
    end = later.filter(role=Role.USER, position__gt=first.position).aggregate(end=Min("position"))["end"]
    turn = list(rows if end is None else rows.filter(position__lt=end))
    for message in turn:
        message.session = session
    return turn


def replies_to(asked: Message) -> list[Message]:
    following = said_after(asked.session, asked.position)
    return following if following and following[0].role != Role.USER else []


def replaced_turn(session: Session, position: int, text: str, *, is_sure: bool) -> list[Message]:
    """The turn after a position, if `text` is another version of it.

    Most clients may also branch off to ask something else, so unless `is_sure` the two must be alike.
    """
    turn = said_after(session, position)
    is_version = turn and turn[0].role == Role.USER and (is_sure or are_alike(turn[0].content, text))
    return turn if is_version else []


def are_alike(first: str, second: str) -> bool:
    old, new = ([word.strip(".,!?") for word in text.casefold().split()[:COMPARED_WORDS]] for text in (first, second))
    return SequenceMatcher(None, old, new, autojunk=False).ratio() >= ALIKE
