from django.db import models
from pgvector.django import VectorField

from agents.models import TenantOwned
from memory.models.collections import Collection
from memory.models.memories import Memory


class EntityType(models.TextChoices):
    PERSON = "person"
    PLACE = "place"
    ORGANISATION = "organisation"
    PROJECT = "project"
    CONCEPT = "concept"
    EVENT = "event"
    DECISION = "decision"


class Entity(TenantOwned):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+", db_index=False)
    name = models.TextField()
    key = models.TextField(help_text="The name without case or accents.")
    type = models.CharField(max_length=16, choices=EntityType, default=EntityType.CONCEPT)
    embedding = VectorField(null=True)

    class Meta:
        verbose_name_plural = "entities"
        indexes = [models.Index(fields=["id"], condition=models.Q(embedding=None), name="entity_awaiting_vector")]
        constraints = [models.UniqueConstraint(fields=["collection", "key"], name="one_entity_per_name")]


class Mention(TenantOwned):
    """A name that a memory has for an entity. An entity's aliases are these, so each dies with its memory."""

    entity = models.ForeignKey(Entity, models.CASCADE, related_name="mentions")
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="+")
    name = models.TextField()
    key = models.TextField(db_index=True)


class Relation(TenantOwned):
    """A triple. It is valid while its memory is."""

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="+")
    subject = models.ForeignKey(Entity, models.CASCADE, related_name="+")
    predicate = models.TextField()
    object = models.ForeignKey(Entity, models.CASCADE, related_name="+")


class LinkType(models.TextChoices):
    LED_TO = "led_to"
    CAUSED_BY = "caused_by"
    RELATED_TO = "related_to"
    BLOCKED_BY = "blocked_by"
    PART_OF = "part_of"
    REPLACES = "replaces"
    ENABLES = "enables"
    BASED_ON = "based_on"


class Link(TenantOwned):
    """Reads as: origin, relation, target."""

    origin = models.ForeignKey(Memory, models.CASCADE, related_name="+", db_index=False)
    relation = models.CharField(max_length=16, choices=LinkType)
    target = models.ForeignKey(Memory, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["origin", "target", "relation"], name="one_link_of_a_kind")]
