"""Keeps what was said outside a space from entering it through an agent's words.

An agent in a space is also told its user's own memory, and may repeat it.
"""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Q

from memory.models import Collection, Kind, Memory, Message, Posting, Role
from memory.text.blocks import OUR_BLOCKS
from memory.text.common_words import RELATIONS
from memory.text.terms import terms
from memory.text.traits import Trait
from memory.text.wording import Wording

LOOKED_BACK = 20  # of the user's messages in the session


def from_outside(collection: Collection, texts: Sequence[str], near: Sequence[Message]) -> set[str]:
    """Those of the texts that have a telling word of the user's other memories, which nobody has said in the space.

    `near` are messages of their session. The caller is in the tenant's scope.
    """
    if not (collection.space_id and collection.user_id and texts):
        return set()
    telling = {text: Wording(text).values | (Wording(text).terms & RELATIONS) for text in texts}
    unexplained = set().union(*telling.values()) - _said_in_session(near)
    elsewhere = Collection.objects.filter(user=collection.user_id).exclude(space=collection.space_id)
    known = _holding(unexplained, Q(collection__in=list(elsewhere.values_list("pk", flat=True))))
    private = known - _holding(known, Q(collection__in=collection.with_peers())) if known else set()
    return {text for text, words in telling.items() if words & private}


def _said_in_session(near: Sequence[Message]) -> set[str]:
    said = Message.objects.filter(session__in={message.session_id for message in near}, role=Role.USER)
    latest = said.order_by("-position").values_list("content", flat=True)[:LOOKED_BACK]
    return {term for text in latest for term in terms(OUR_BLOCKS.sub(" ", text))}


def _holding(wanted: set[str], where: Q) -> set[str]:
    """Those of the terms that people have said there, as opposed to an assistant."""
    postings = defaultdict(list)
    for term, key in Posting.objects.filter(where, term__in=wanted).values_list("term", "memory"):
        postings[key].append(term)
    memories = Memory.objects.filter(pk__in=postings).values_list("pk", "kind", "traits")
    return {
        term
        for key, kind, traits in memories
        if not (kind == Kind.EXCERPT and traits & Trait.BY_ASSISTANT)
        for term in postings[key]
    }
