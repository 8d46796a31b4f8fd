"""The graphs of a user's agents and spaces, read as one. Entities with the same key are taken for the same."""

from typing import Any

from django.db.models import Case, Count, Exists, F, Max, Min, OuterRef, Q, QuerySet, TextField, Value, When
from django.db.models.functions import Coalesce, Lower, Replace

from agents.access.actor import Actor
from agents.models import Permission
from memory.models import Memory, Mention, Relation
from memory.store.filters import Filters
from memory.store.graph.fragments import USER
from memory.store.graph.store import name_key
from memory.store.owners import listed_collections


def list_mentions(actor: Actor, *, user: str, agent: str | None) -> QuerySet[Any]:
    """Those in current memories, which can be filtered by `entity_key`. With no agent, every agent's."""
    actor.require(Permission.READ)
    mentions = Mention.objects.filter(_is_current(), entity__collection__in=listed_collections(actor, user, agent))
    return mentions.annotate(**_identity("entity", user))


def list_names(
    actor: Actor, *, user: str, agent: str | None, containing: str = "", unrelated: bool = False
) -> QuerySet[Any]:
    """Each entity once, as its `entity_key`, `entity_title` and `entity_type`. The most mentioned come first.

    `containing` finds those with all its words in a name or an alias, and `unrelated` those that are in no relation.
    """
    mentions = list_mentions(actor, user=user, agent=agent)
    for word in name_key(containing).split():
        is_alias = Q(key__contains=word) & ~Q(key=name_key(USER))
        mentions = mentions.filter(is_alias | Q(entity_key__contains=word) | Q(entity_name__iexact=containing))
    for end in ("subject_key", "object_key") if unrelated else ():
        mentions = mentions.exclude(entity_key__in=_relations(actor, user, agent).values(end))
    names = mentions.values("entity_key").annotate(**_shown("entity"), uses=Count("pk"))
    return names.order_by("-uses", "entity_key")


def list_triples(actor: Actor, *, user: str, agent: str | None, key: str | None = None) -> QuerySet[Any]:
    """Each relation once, however many memories have it, with the `latest` of these. The user's own come first.

    With the `key` of an entity, only those that it is in.
    """
    actor.require(Permission.READ)
    relations = _relations(actor, user, agent)
    relations = relations if key is None else relations.filter(Q(subject_key=key) | Q(object_key=key))
    triples = relations.annotate(is_anothers=~Q(subject_key=name_key(USER)))
    order = ("is_anothers", "subject_key", "predicate", "object_key")
    return (
        triples.values(*order).annotate(**_shown("subject"), **_shown("object"), latest=Max("memory")).order_by(*order)
    )


def _relations(actor: Actor, user: str, agent: str | None) -> QuerySet[Any]:
    relations = Relation.objects.filter(_is_current(), subject__collection__in=listed_collections(actor, user, agent))
    return relations.annotate(**_identity("subject", user), **_identity("object", user))


def _is_current() -> Exists:
    return Exists(Memory.objects.filter(Filters().condition(), pk=OuterRef("memory")))


def _identity(end: str, user: str) -> dict[str, Case]:
    """An entity's key and name. Another member's "I" goes by their name, or it would be taken for this user."""
    author = f"{end}__collection__user"
    is_member = Q(**{f"{end}__key": name_key(USER)}) & ~Q(**{f"{author}__external_id": user})
    name = Coalesce(
        f"{author}__account__username", f"{author}__external_id", Value("Someone"), output_field=TextField()
    )
    key = Replace(Lower(name), Value("."), Value(" "), output_field=TextField())
    return {
        f"{end}_key": Case(When(is_member, then=key), default=F(f"{end}__key")),
        f"{end}_name": Case(When(is_member, then=name), default=F(f"{end}__name")),
    }


def _shown(end: str) -> dict[str, Min | Max]:
    return {f"{end}_title": Min(f"{end}_name"), f"{end}_type": Max(f"{end}__type")}
