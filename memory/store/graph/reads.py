"""Reading the graph."""

from datetime import datetime
from typing import Any

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import Count, Exists, F, Max, Min, OuterRef, Q, QuerySet

from agents.access.actor import Actor
from agents.base.validation import check_id
from agents.models import Permission
from memory.models import Entity, Link, Memory, Mention, Relation
from memory.store.filters import Filters
from memory.store.graph.fragments import USER
from memory.store.graph.store import name_key
from memory.store.owners import readable_collections
from memory.store.reads import read_memory


def _holding(as_of: datetime | None) -> Exists:
    return Exists(Memory.objects.filter(Filters(as_of=as_of).condition(), pk=OuterRef("memory")))


def _called(name: str) -> QuerySet[Mention, int]:
    return Mention.objects.filter(key=name_key(check_id(name, "entity"))).values_list("entity", flat=True)


def list_entities(
    actor: Actor, *, user: str, agent: str, entity: str | None = None, as_of: datetime | None = None
) -> QuerySet[Entity]:
    actor.require(Permission.READ)
    mentions = Mention.objects.filter(entity=OuterRef("pk"))
    entities = Entity.objects.filter(
        Exists(mentions.filter(_holding(as_of))), collection__in=readable_collections(actor, user, agent)
    )
    aliases = mentions.exclude(key=OuterRef("key")).order_by("name").values("name").distinct()
    entities = entities if entity is None else entities.filter(pk__in=_called(entity))
    return entities.defer("embedding").annotate(aliases=ArraySubquery(aliases))


def list_relations(
    actor: Actor, *, user: str, agent: str | None, entity: str | None = None, as_of: datetime | None = None
) -> QuerySet[Relation]:
    actor.require(Permission.READ)
    relations = Relation.objects.filter(
        _holding(as_of), subject__collection__in=readable_collections(actor, user, agent)
    )
    if entity is not None:
        relations = relations.filter(Q(subject__in=_called(entity)) | Q(object__in=_called(entity)))
    joined = ["memory", "subject", "object"]
    return relations.select_related(*joined).defer(*(f"{name}__embedding" for name in joined))


def list_mentions(actor: Actor, *, user: str, agent: str | None) -> QuerySet[Mention]:
    """Those in the user's current memories. With no agent, every agent's."""
    actor.require(Permission.READ)
    return Mention.objects.filter(_holding(None), entity__collection__in=readable_collections(actor, user, agent))


def list_names(
    actor: Actor, *, user: str, agent: str | None, containing: str = "", unrelated: bool = False
) -> QuerySet[Mention, Any]:
    """Each entity once, however many agents know it, as its `known_as` key, `title` and `type`. Most mentioned first.

    `containing` finds those with all its words in a name or an alias, and `unrelated` those that are in no relation.
    """
    mentions = list_mentions(actor, user=user, agent=agent)
    for word in name_key(containing).split():
        mentions = mentions.filter(key__contains=word)
    if unrelated:
        relations = list_relations(actor, user=user, agent=agent)
        for end in ("subject__key", "object__key"):
            mentions = mentions.exclude(entity__key__in=relations.values(end))
    names = mentions.values(known_as=F("entity__key"))
    named = names.annotate(title=Min("entity__name"), type=Max("entity__type"), uses=Count("pk"))
    return named.order_by("-uses", "known_as")


def list_triples(actor: Actor, *, user: str, agent: str | None, key: str | None = None) -> QuerySet[Relation, Any]:
    """Each relation once, however many memories and agents have it, with the `latest` memory. The user's own first.

    With the `key` of an entity, only those that it is in.
    """
    relations = list_relations(actor, user=user, agent=agent)
    relations = relations if key is None else relations.filter(Q(subject__key=key) | Q(object__key=key))
    triples = relations.values("subject__key", "predicate", "object__key").annotate(
        subject_title=Min("subject__name"),
        subject_type=Max("subject__type"),
        object_title=Min("object__name"),
        object_type=Max("object__type"),
        latest=Max("memory"),
    )
    is_anothers = ~Q(subject__key=name_key(USER))
    return triples.alias(is_anothers=is_anothers).order_by("is_anothers", "subject__key", "predicate", "object__key")


def list_links(actor: Actor, memory_id: str) -> QuerySet[Link]:
    memory = read_memory(actor, memory_id)
    links = Link.objects.filter(Q(origin=memory) | Q(target=memory))
    links = links.filter(actor.reach("origin__collection"), actor.reach("target__collection"))
    return links.select_related("origin", "target").defer("origin__embedding", "target__embedding")
