"""Finds the replies that give a fact back in other words: "Congratulations on the baby!" for "I am pregnant"."""

from collections.abc import Collection as Ids
from collections.abc import Iterable, Iterator

import numpy as np
from django.db.models import F

from agents.providers.embeddings import DEFAULT_MODEL
from memory.models import Kind, Memory, Message, Role, Source
from memory.text.sentences import Span, sentences
from memory.text.traits import Trait, is_question

PARAPHRASE = 0.35  # a cosine of the default embedder. Others score on scales of their own.


def answers_to(messages: Iterable[Message]) -> set[int]:
    """The replies that come straight after these messages."""
    places = {(message.session_id, message.position + 1) for message in messages}
    sessions, positions = {session for session, _ in places}, {position for _, position in places}
    near = Message.objects.filter(session__in=sessions, position__in=positions, role=Role.ASSISTANT)
    return {key for key, *place in near.values_list("pk", "session", "position") if tuple(place) in places}


def paraphrases_of(memories: Ids[int], replies: Ids[int]) -> Iterator[tuple[int, Span]]:
    """The excerpts of these replies that mean what one of the memories does, each as its message and span.

    It compares stored vectors, so it can run under the user's lock.
    """
    if not replies:
        return
    comparable = Memory.objects.filter(collection__embedder__startswith=f"{DEFAULT_MODEL}:", embedding__isnull=False)
    facts = list(comparable.filter(pk__in=memories).values_list("embedding", flat=True))
    if not facts:
        return
    # The next question of an interview is on the same subject, and tells nothing.
    telling = comparable.alias(asks=F("traits").bitand(Trait.ONLY_ASKS)).filter(kind=Kind.EXCERPT, asks=0)
    said = Source.objects.filter(message__in=replies, memory__in=telling)
    for message_id, start, end, vector in said.values_list("message", "start", "end", "memory__embedding"):
        if np.max(np.array(facts) @ vector) >= PARAPHRASE:
            yield message_id, Span(start, end)


def unshared_statements(replies: Ids[int]) -> Iterator[tuple[int, Span]]:
    """A reply that was kept out of a space has no vectors, so any of it may be a paraphrase.

    Its questions stay, and so does the agent's own work.
    """
    unshared = Message.objects.filter(pk__in=replies, recallable=False, session__collection__space__isnull=False)
    for reply in unshared.filter(listing=False).prefetch_related("citations"):
        learned = [Span(source.start, source.end) for source in reply.citations.all()]
        for span in sentences(reply.content):
            if not (is_question(span.of(reply.content)) or any(map(span.overlaps, learned))):
                yield reply.pk, span
