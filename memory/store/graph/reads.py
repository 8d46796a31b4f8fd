"""Reading the graph."""

from datetime import datetime

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import Exists, OuterRef, Q, QuerySet

from agents.access.actor import Actor
from agents.base.validation import check_id
from agents.models import Permission
from memory.models import Entity, Link, Memory, Mention, Relation
from memory.store.filters import Filters
from memory.store.graph.store import name_key
from memory.store.owners import readable_collections
from memory.store.reads import read_memory
from memory.store.shown import note_shown


def _holding(as_of: datetime | None) -> Exists:
    return Exists(Memory.objects.filter(Filters(as_of=as_of).condition(), pk=OuterRef("memory")))


def _called(name: str) -> QuerySet[Mention, int]:
    return Mention.objects.filter(key=name_key(check_id(name, "entity"))).values_list("entity", flat=True)


def _shown_collections(actor: Actor, user: str, agent: str) -> list[int]:
    with actor.transaction():
        collections = list(readable_collections(actor, user, agent).values_list("pk", flat=True))
    note_shown(actor, user, collections)
    return collections


def list_entities(
    actor: Actor, *, user: str, agent: str, entity: str | None = None, as_of: datetime | None = None
) -> QuerySet[Entity]:
    actor.require(Permission.READ)
    mentions = Mention.objects.filter(entity=OuterRef("pk"))
    entities = Entity.objects.filter(
        Exists(mentions.filter(_holding(as_of))), collection__in=_shown_collections(actor, user, agent)
    )
    aliases = mentions.exclude(key=OuterRef("key")).order_by("name").values("name").distinct()
    entities = entities if entity is None else entities.filter(pk__in=_called(entity))
    return entities.defer("embedding").annotate(aliases=ArraySubquery(aliases))


def list_relations(
    actor: Actor, *, user: str, agent: str, entity: str | None = None, as_of: datetime | None = None
) -> QuerySet[Relation]:
    actor.require(Permission.READ)
    relations = Relation.objects.filter(_holding(as_of), subject__collection__in=_shown_collections(actor, user, agent))
    if entity is not None:
        relations = relations.filter(Q(subject__in=_called(entity)) | Q(object__in=_called(entity)))
    joined = ["memory", "subject", "object"]
    return relations.select_related(*joined).defer(*(f"{name}__embedding" for name in joined))


def list_links(actor: Actor, memory_id: str) -> QuerySet[Link]:
    memory = read_memory(actor, memory_id)
    links = Link.objects.filter(Q(origin=memory) | Q(target=memory))
    links = links.filter(actor.reach("origin__collection"), actor.reach("target__collection"))
    return links.select_related("origin", "target").defer("origin__embedding", "target__embedding")
