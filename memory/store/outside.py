"""Keeps what was said outside a space from entering it through an agent's words.

An agent in a space is also told its user's own memory, and may repeat it.
"""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Min, Q, QuerySet
from pgvector.django import MaxInnerProduct

from agents.access.actor import Actor
from agents.errors import Conflict
from agents.models import SpaceMember
from memory.models import Collection, Kind, Memory, Message, Posting, Role
from memory.models.memories import has_trait
from memory.store.shown import was_shown_outside
from memory.store.vectors import Vectors, embedded_text
from memory.text.blocks import OUR_BLOCKS
from memory.text.common_words import RELATIONS
from memory.text.terms import terms
from memory.text.traits import Trait
from memory.text.wording import Wording

LOOKED_BACK = 20  # of the user's messages in the session
RESTATES = 0.6  # of a fact's terms
NEAR = 0.3  # cosine
SAW_ONLY_THE_SPACE = "saw_only_the_space"  # among a reply's `provider_fields`: its key could read nothing else


def from_outside(collection: Collection, texts: Sequence[str], near: Sequence[Message]) -> set[str]:
    """Those of the texts that have a telling word, or most of a fact, that the user knows only from elsewhere.

    `near` are messages of their session. The caller is in the tenant's scope.
    """
    if not (collection.space_id and collection.user_id and texts):
        return set()
    wordings = list(map(Wording, texts))
    unexplained = set().union(*(one.terms for one in wordings)) - _said_in_session(near)
    known = _holders(unexplained, list(_elsewhere(collection).values_list("pk", flat=True)))
    private = known.keys() - _holders(set(known), collection.with_peers()).keys()
    facts = Memory.objects.filter(pk__in={key for term in private for key in known[term]}).exclude(kind=Kind.EXCERPT)
    told = [set(terms(text)) - {"user"} for text in facts.values_list("text", flat=True)]
    return {
        one.text
        for one in wordings
        if private & (one.values | (one.terms & RELATIONS))
        or any(private & (shared := fact & one.terms) and len(shared) >= max(RESTATES * len(fact), 2) for fact in told)
    }


def is_near_outside(collection: Collection, memory: Memory, vectors: Vectors) -> bool:
    """Whether it is close in meaning to anything that the user has elsewhere, or that cannot be told."""
    if (vector := vectors.by_text.get(embedded_text(memory))) is None or not vectors.scale.slope:
        return True
    outside = Memory.objects.filter(collection__in=list(_elsewhere(collection)))
    if outside.filter(Q(embedding=None) | ~Q(collection__embedder=vectors.model)).exists():
        return True
    distance = outside.aggregate(least=Min(MaxInnerProduct("embedding", vector)))["least"]
    return distance is not None and vectors.scale.usual(-distance) >= NEAR


def keep_private_out(
    actor: Actor,
    collection: Collection,
    memory: Memory,
    vectors: Vectors,
    near: Sequence[Message] = (),
    *,
    by_words: bool = True,
) -> None:
    """For what a model writes into a space."""
    if actor.is_bound_to_space or not (collection.space and collection.user):
        return
    session = near[0].session if near else None
    may_reword = was_shown_outside(actor, collection.user.external_id, collection.space.name, session)
    repeats = by_words and from_outside(collection, [memory.text], near)
    if repeats or (may_reword and is_near_outside(collection, memory, vectors)):
        raise Conflict("This may repeat something from outside the space, where all its members would see it.")


def may_have_seen_more(message: Message) -> bool:
    return message.role != Role.USER and not message.provider_fields.get(SAW_ONLY_THE_SPACE)


def _elsewhere(collection: Collection) -> QuerySet[Collection]:
    joined = SpaceMember.objects.filter(user=collection.user_id).values("space")
    reached = Collection.objects.filter(Q(user=collection.user_id) | Q(space__in=joined))
    return reached.exclude(space=collection.space_id)


def _said_in_session(near: Sequence[Message]) -> set[str]:
    said = Message.objects.filter(session__in={message.session_id for message in near}, role=Role.USER)
    latest = said.order_by("-position").values_list("content", flat=True)[:LOOKED_BACK]
    return {term for text in latest for term in terms(OUR_BLOCKS.sub(" ", text))}


def _holders(wanted: set[str], collections: list[int]) -> dict[str, list[int]]:
    """By term: the memories that have it, other than an assistant's words."""
    postings = list(Posting.objects.filter(collection__in=collections, term__in=wanted).values_list("term", "memory"))
    said = Memory.objects.filter(~has_trait(Trait.BY_ASSISTANT), pk__in={key for _, key in postings})
    by_people, holders = set(said.values_list("pk", flat=True)), defaultdict(list)
    for term, key in postings:
        if key in by_people:
            holders[term].append(key)
    return holders
