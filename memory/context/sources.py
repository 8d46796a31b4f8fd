"""The words of a message that a memory came from, and no more of its conversation."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from django.db.models import F, Q
from django.db.models.functions import Substr

from agents.access.actor import Actor
from agents.models import Permission
from memory.models import Memory, Source
from memory.text.secrets import hide_doubtful


class CitedWords(NamedTuple):
    words: str
    role: str
    name: str
    at: datetime


def cited_words(actor: Actor, memories: Sequence[Memory]) -> dict[int, list[CitedWords]]:
    """By memory, latest first. Of another member's words, only those said in the space, and on the record."""
    actor.require(Permission.READ)
    in_the_space = Q(message__recallable=True, message__session__collection=F("memory__collection"))
    found = defaultdict(list)
    with actor.transaction():
        own = set(
            Memory.objects.filter(actor.reach(), pk__in=[one.pk for one in memories]).values_list("pk", flat=True)
        )
        sources = Source.objects.filter(
            actor.reach("memory__collection", shared=True), Q(memory__in=own) | in_the_space, memory__in=memories
        ).annotate(words=Substr("message__content", F("start") + 1, F("end") - F("start")))
        columns = ("memory", "words", "message__role", "message__name", "message__at")
        for key, words, *said in sources.order_by("-message__at", "start").values_list(*columns):
            if words:
                found[key].append(CitedWords(words if key in own else hide_doubtful(words), *said))
    return found
