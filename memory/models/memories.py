"""Memories, the messages that they cite, and the keyword index."""

from typing import Any
from uuid import uuid4

import numpy as np
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import F, Func, Q
from django.db.models.lookups import GreaterThan
from django.utils import timezone
from django.utils.text import Truncator
from pgvector.django import BitField, VectorField

from agents.models import Tenant, TenantOwned
from memory.models.collections import Collection
from memory.models.conversations import Message, Session
from memory.models.packing import PACKING_SQL
from memory.reader.labels import CATEGORIES
from memory.text import terse
from memory.text.prompt_notes import PromptNotes, notes_on, packed, unpacked
from memory.text.traits import Trait


class Kind(models.TextChoices):
    SEMANTIC = "semantic"
    EPISODIC = "episodic"
    PROCEDURAL = "procedural"
    EXCERPT = "excerpt"


LEARNED_KINDS = [Kind.SEMANTIC, Kind.EPISODIC, Kind.PROCEDURAL]


class Sort(models.TextChoices):
    """What sort of thing a memory says. docs/reader.md has their meanings."""

    FACT = "fact"
    INSTRUCTION = "instruction"
    STATE = "state"
    EVENT = "event"
    PLAN = "plan"
    TASK = "task"
    AMOUNT = "amount"


class Status(models.TextChoices):
    ACTIVE = "active"
    SUPERSEDED = "superseded"
    ARCHIVED = "archived"


class CompactVectorField(VectorField):
    """Writes nine digits, which is all that a vector's numbers have. pgvector takes four times as long to write 17."""

    def get_prep_value(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return "[" + ",".join(["%.9g"] * len(value)) % tuple(value.tolist()) + "]"
        return super().get_prep_value(value)

    def deconstruct(self) -> Any:
        name, _, *arguments = super().deconstruct()
        return name, "pgvector.django.vector.VectorField", *arguments


class VaryingBitField(BitField):
    def db_type(self, connection: Any) -> str:
        return "bit varying"


FOR_THE_DATABASE = ("embedding", "spare_embedding", "sketch", "packed")


EPISODES = "episodes"  # the category of what an agent records of its own work
WEIGHTY = 0.7


def has_trait(traits: Trait) -> Q:
    return Q(GreaterThan(F("traits").bitand(int(traits)), 0))


# What may belong in a profile. A query must repeat this condition to use its index.
IN_PROFILE = Q(status="active", outdated=False) & (
    Q(pinned=True) | Q(importance__gte=WEIGHTY) | has_trait(Trait.VITAL | Trait.INSTRUCTION)
)


class MemoryManager(models.Manager["Memory"]):
    def get_queryset(self) -> models.QuerySet["Memory"]:
        # Vectors are compared in the database; parsing one costs more than the rest of the row.
        return super().get_queryset().defer(*FOR_THE_DATABASE)


class Memory(TenantOwned):
    uuid = models.UUIDField(default=uuid4, unique=True, help_text="The id that callers see.")
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+", db_index=False)
    external_id = models.TextField(null=True, help_text="The caller's own id, which makes a write repeatable.")
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.SEMANTIC)
    sort = models.CharField(max_length=16, choices=Sort, blank=True, default="", db_default="")
    status = models.CharField(max_length=16, choices=Status, default=Status.ACTIVE)
    outdated = models.BooleanField(default=False, help_text="An excerpt of something that is no longer so.")
    replaced_by = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+", db_index=False)
    doubted_by = models.ForeignKey(
        "self", models.SET_NULL, null=True, related_name="+", db_index=False, help_text="What may have ended it."
    )

    text = models.TextField()
    summary = models.TextField(blank=True)
    category = models.TextField(blank=True)
    tags = ArrayField(models.TextField(), default=list)
    shared_tags = ArrayField(models.TextField(), default=list, help_text="Those of its tags that came from a relative.")
    labels = ArrayField(models.TextField(), default=list, help_text="Mem0's ids other than the user's, as name=value.")
    metadata = models.JSONField(default=dict)
    importance = models.FloatField(default=0.6)
    full_importance = models.FloatField(null=True, help_text="While it is fading: what use would restore.")
    confidence = models.FloatField(default=1.0)
    pinned = models.BooleanField(default=False)
    explicit = models.BooleanField(default=False, help_text="The user asked for it to be remembered.")

    by_agent = models.BooleanField(default=False, db_default=False, help_text="The agent promised, decided or did it.")
    occurred_at = models.DateTimeField(default=timezone.now)
    stated_at = models.DateTimeField(default=timezone.now, help_text="When it was last said. Decides what is newer.")
    valid_from = models.DateTimeField(default=timezone.now)
    valid_until = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)
    renewed_at = models.DateTimeField(null=True, help_text="Last edited or repeated, which restarts its idle time.")
    archived_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    access_count = models.PositiveIntegerField(default=0)
    last_accessed_at = models.DateTimeField(null=True)

    # Copied from the message, or derived from the text, so that ranking needs no join.
    session = models.ForeignKey(Session, models.SET_NULL, null=True, related_name="+", db_index=False)
    position = models.PositiveIntegerField(null=True)
    speaker = models.TextField(blank=True)
    traits = models.SmallIntegerField(default=0)
    length = models.PositiveIntegerField(default=0)
    fingerprint = models.BigIntegerField(default=0)
    topic = models.BigIntegerField(null=True, help_text="The reader's category by number, or 0. Excerpts have none.")
    notes = ArrayField(models.IntegerField(), null=True, help_text="For prompts: see memory/text/prompt_notes.py.")

    embedding = CompactVectorField(null=True, help_text="Empty while it awaits a vector.")
    spare_embedding = CompactVectorField(null=True, help_text="From a second model, while `reembed` changes over.")
    sketch = models.GeneratedField(
        expression=Func("embedding", function="binary_quantize", output_field=VaryingBitField()),
        output_field=VaryingBitField(),
        db_persist=True,
    )
    packed = models.GeneratedField(
        expression=Func(template=PACKING_SQL, output_field=models.BinaryField()),
        output_field=models.BinaryField(),
        db_persist=True,
    )

    objects = MemoryManager()

    class Meta:
        verbose_name_plural = "memories"
        base_manager_name = "objects"
        indexes = [
            # Also narrows a very large collection by the signs of its vectors, without reading the rows.
            models.Index(fields=["collection", "id"], include=["tenant", "sketch"], name="memory_sketches"),
            models.Index(fields=["collection", "uuid"], name="memory_in_random_order"),
            models.Index(fields=["collection", "occurred_at"], name="memory_by_time"),
            models.Index(fields=["collection", "topic"], condition=Q(topic__isnull=False), name="memory_by_topic"),
            models.Index(fields=["doubted_by"], condition=Q(doubted_by__isnull=False), name="memory_in_doubt"),
            models.Index(fields=["session", "position"], name="memory_by_position"),
            models.Index(fields=["replaced_by"], condition=Q(replaced_by__isnull=False), name="memory_by_successor"),
            models.Index(fields=["id"], condition=Q(embedding__isnull=True), name="memory_awaiting_vector"),
            models.Index(fields=["collection"], condition=IN_PROFILE, name="memory_in_profile"),
            models.Index(fields=["expires_at"], condition=Q(expires_at__isnull=False), name="memory_by_expiry"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["collection", "external_id"],
                condition=Q(external_id__isnull=False),
                name="one_memory_per_id",
            ),
            models.UniqueConstraint(
                fields=["collection", "fingerprint"],
                condition=Q(status="active", external_id__isnull=True) & ~Q(kind="excerpt"),
                name="one_active_memory_per_wording",
            ),
            models.CheckConstraint(condition=Q(importance__range=(0, 1)), name="importance_is_a_fraction"),
        ]

    def __str__(self) -> str:
        return Truncator(self.text).chars(100)

    @property
    def is_one_statement(self) -> bool:
        """An extractor made it, so it says one thing. One that was written directly may say several."""
        return bool(self.sort) and self.position is not None and not self.explicit

    def prompt_notes(self) -> PromptNotes:
        """Fills in `notes` if its words have changed, or an earlier release stored it."""
        if not (found := unpacked(self.notes, self.text, self.summary)):
            is_excerpt, by_assistant = self.kind == Kind.EXCERPT, bool(self.traits & Trait.BY_ASSISTANT)
            found = notes_on(self.text, self.summary, is_excerpt=is_excerpt, by_assistant=by_assistant)
            self.notes = packed(found, self.text, self.summary)
        return found

    @property
    def topic_name(self) -> str:
        """The reader's category, or else the caller's."""
        return CATEGORIES[self.topic - 1] if self.topic and 0 < self.topic <= len(CATEGORIES) else self.category

    def in_full(self, words: str) -> str:
        """Its words as the networks should read them. Only what was found to be a statement can get a subject."""
        is_told = self.sort and self.sort not in (Sort.INSTRUCTION, Sort.TASK) and not self.by_agent
        return terse.in_full(words, self.topic_name) if is_told else terse.without_shorthand(words)

    @property
    def author(self) -> str | None:
        """For a memory that was loaded with its origin."""
        return self.user if self.space else None  # type: ignore[attr-defined]

    def attributed(self, text: str | None = None) -> str:
        """Its text, or a shortening of it, after the name of its speaker. A learned memory has the name already."""
        text = self.text if text is None else text
        is_named = self.kind != Kind.EXCERPT and self.speaker in text
        return f"{self.speaker}: {text}" if self.speaker and not is_named else text


class Source(TenantOwned):
    """The characters of a message that a memory came from."""

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="sources")
    message = models.ForeignKey(Message, models.CASCADE, related_name="citations")
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()


class Usage(TenantOwned):
    """A memory that a reply was given. Forgetting follows these to the replies that may repeat it."""

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="+")
    reply = models.ForeignKey(Message, models.CASCADE, related_name="usages")
    score = models.FloatField()
    reasons = ArrayField(models.TextField(), default=list, help_text="Names of the signals that counted most.")


class Posting(TenantOwned):
    """One term of one memory: the keyword index."""

    # There are dozens of these for each memory, so only the link to it is checked and indexed.
    tenant = models.ForeignKey(Tenant, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")
    collection = models.ForeignKey(Collection, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="+")
    term = models.TextField(db_collation="C")
    count = models.SmallIntegerField()

    class Meta:
        indexes = [
            models.Index(fields=["collection", "term"], include=["tenant", "memory", "count"], name="posting_by_term")
        ]
