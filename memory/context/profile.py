"""What a prompt says about its user whatever the question."""

from itertools import zip_longest

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.lookups import GreaterThan

from agents.access.actor import Actor
from memory.models import IN_PROFILE, Collection, Kind, Memory, Source
from memory.models.memories import WEIGHTY
from memory.store.filters import UNEXPIRED
from memory.store.owners import collections_of
from memory.store.reads import ShownMemory, for_display
from memory.text.traits import Trait

MOST_PINNED, MOST_OF_A_GROUP, MOST_OTHERS = 50, 10, 5


def _has(trait: Trait) -> Q:
    return Q(GreaterThan(F("traits").bitand(int(trait)), 0))


def profile_of(actor: Actor, user: str, agent: str) -> list[ShownMemory]:
    """Its groups take turns, so that a hundred pins cannot crowd out an allergy."""
    with actor.transaction():
        own = list(collections_of(actor, user, agent).values_list("pk", flat=True))
        knowledge = Collection.objects.filter(
            Q(agent__name=agent) | Q(agent=None), tenant_id=actor.tenant_id, user=None
        ).values_list("pk", flat=True)
        current = Memory.objects.filter(IN_PROFILE, UNEXPIRED)
        theirs = current.filter(collection__in=own)
        learned = theirs.exclude(kind=Kind.EXCERPT)
        # Words stand in for their fact while consolidation has not had them, or where it made nothing of them.
        has_fact = Source.objects.filter(message__citations__memory=OuterRef("pk")).exclude(memory__kind=Kind.EXCERPT)
        has_fact = has_fact.filter(GreaterThan(F("memory__traits").bitand(int(Trait.VITAL)), 0))
        vital = theirs.filter(_has(Trait.VITAL))
        instructs = _has(Trait.INSTRUCTION) | Q(kind=Kind.PROCEDURAL, importance__gte=WEIGHTY)
        groups = [
            _best(vital.filter(Q(kind=Kind.SEMANTIC) | Q(importance__gte=WEIGHTY)), MOST_OF_A_GROUP)
            + _best(vital.filter(~Exists(has_fact), kind=Kind.EXCERPT), MOST_OTHERS),
            _best(current.filter(collection__in=[*own, *knowledge], pinned=True), MOST_PINNED),
            _best(learned.filter(instructs), MOST_OF_A_GROUP),
            _best(learned.filter(Q(kind=Kind.SEMANTIC) | Q(explicit=True), importance__gte=WEIGHTY), MOST_OTHERS),
        ]
        ids = list(dict.fromkeys(key for rank in zip_longest(*groups) for key in rank if key))
        memories = for_display(Memory.objects.all()).in_bulk(ids)
    return [memories[key] for key in ids if key in memories]


def _best(memories: QuerySet[Memory], most: int) -> list[int]:
    return list(memories.order_by("-importance", "-stated_at", "-pk").values_list("pk", flat=True)[:most])
