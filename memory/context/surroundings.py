"""The original messages around a memory, and the words that a new memory came from."""

from dataclasses import dataclass

from agents.access.actor import Actor
from agents.errors import NotFound
from memory.conversations.sessions import messages_in
from memory.models import Kind, Memory, Message, Role, Session, Source
from memory.recall import Hit
from memory.signals import announce_read
from memory.store.reads import for_display
from memory.text.sentences import Span, sentences
from memory.text.terms import terms

PAGE = 7
LOOKS_BACK = 5  # of the user's messages


@dataclass(frozen=True)
class Surroundings:
    messages: list[Message]
    hits: list[Hit]  # their excerpts, which forgetting follows to a reply
    has_earlier: bool
    has_later: bool


def around(actor: Actor, memory: Memory, page: int) -> Surroundings:
    """Page 0 has its source in the middle, -1 comes before and 1 after."""
    with actor.transaction():
        source = Source.objects.filter(memory=memory).select_related("message__session").order_by("pk").first()
        if source is None:
            raise NotFound("This memory was not taken from a conversation.")
        if actor.user and not Memory.objects.filter(actor.reach(), pk=memory.pk).exists():
            raise NotFound("It is from another member's conversation.")
        said = messages_in(source.message.session).filter(off_record=False, listing=False).exclude(role=Role.SYSTEM)
        start = source.message.position - PAGE // 2 + page * PAGE
        found = list(said.filter(position__range=(start, start + PAGE - 1)).order_by("position"))
        announce_read(Message, actor.tenant_id, found)
        pieces = Memory.objects.filter(kind=Kind.EXCERPT, sources__message__in=found).exclude(pk=memory.pk)
        hits = [Hit(piece, 0) for piece in for_display(pieces)]
        return Surroundings(
            found, hits, said.filter(position__lt=start).exists(), said.filter(position__gte=start + PAGE).exists()
        )


def where_said(actor: Actor, session: Session, text: str) -> list[tuple[Message, Span]]:
    """The user's recent sentence that shares most with the text, if any shares a third. Forgetting needs the link."""
    wanted = set(terms(text)) - {"user"}
    with actor.transaction():
        recent = list(messages_in(session).filter(role=Role.USER, off_record=False).order_by("-position")[:LOOKS_BACK])
    places = [(message, span) for message in recent for span in sentences(message.content)]
    shared = [len(wanted & set(terms(span.of(message.content)))) for message, span in places]
    return [places[shared.index(max(shared))]] if shared and max(shared) >= max(len(wanted) / 3, 1) else []
