"""Gives memories their vectors: at once where the embedder works, later where it does not."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from django.db import connection, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from agents.errors import ProviderError
from agents.providers.calibration import Scale, scale_of
from agents.providers.embeddings import Vector, embed, embedder_name
from agents.scope import all_tenants, tenant_scope
from memory.models import Collection, Entity, Kind, Memory
from memory.store.owners import locked_collection
from memory.text.sentences import PIECE_SIZE, gist

logger = logging.getLogger(__name__)

BATCH = 64
GIVE_UP_AFTER = 3  # failures in a row; the next sweep tries again


def embedded_text(memory: Memory) -> str:
    """The text that stands for a memory's meaning. Models read only the start, so a long one uses its summary."""
    text = memory.text if len(memory.text) <= PIECE_SIZE else memory.summary or gist(memory.text)
    # A name in front would make all of one speaker's facts look alike.
    return text if memory.kind == Kind.EXCERPT else text.removeprefix(f"{memory.speaker}: ") or text


@dataclass(frozen=True)
class Vectors:
    """Made before a transaction, and attached to memories inside it."""

    model: str = ""
    by_text: dict[str, Vector] = field(default_factory=dict)
    scale: Scale = field(default_factory=Scale)

    def comparable(self, collection: Collection, memory: Memory) -> Vector | None:
        """The memory's vector, if it is from the same model as the collection's."""
        return self.by_text.get(embedded_text(memory)) if collection.embedder == self.model else None

    def attach(self, collection: Collection, memories: Sequence[Memory]) -> None:
        """Vectors of two models are never mixed: where the collection has another, the memories wait."""
        is_another = self.model and collection.embedder != self.model
        if is_another and not Memory.objects.filter(collection=collection, embedding__isnull=False).exists():
            collection.embedder = self.model
        for memory in memories:
            vector = self.by_text.get(embedded_text(memory))
            memory.embedding = vector if collection.embedder == self.model else None
            memory.spare_embedding = vector if collection.spare_embedder == self.model != collection.embedder else None


def vectors_for(memories: Sequence[Memory], *, hurried: bool = False) -> Vectors:
    texts = list(dict.fromkeys(map(embedded_text, memories)))
    if not texts:
        return Vectors()
    embeddings = embed(texts, hurried=hurried)
    return Vectors(embeddings.model, dict(zip(texts, embeddings.vectors, strict=True)))


def with_scale(vectors: Vectors) -> Vectors:
    """For a caller who will compare their cosines with a threshold. Call it outside any transaction."""
    try:
        return replace(vectors, scale=scale_of(vectors.model))
    except ProviderError:
        return replace(vectors, scale=Scale(slope=0))  # so that nothing seems related


def try_vectors_for(memories: Sequence[Memory]) -> Vectors:
    """Embed memories if the embedder works. Otherwise they are found by keyword until the sweep embeds them."""
    try:
        return vectors_for(memories, hurried=True)
    except ProviderError as error:
        logger.warning("%d memories await a vector: %s", len(memories), error)
        return Vectors()


def fill_missing(collection_id: int | None = None, tenant_id: int | None = None) -> Iterator[int]:
    """Embed the memories that await a vector, yielding the size of each batch that is done.

    Within a transaction, where no model may be called, it does so after the commit.
    """
    if connection.in_atomic_block:
        transaction.on_commit(lambda: sum(fill_missing(collection_id, tenant_id)))
        return
    waiting = Memory.objects.filter(embedding__isnull=True)
    if collection_id:
        waiting = waiting.filter(collection_id=collection_id)
    else:
        waiting = waiting.exclude(collection__in=_of_another_model(embedder_name()))
    last, failures = 0, 0
    while failures < GIVE_UP_AFTER:
        with tenant_scope(tenant_id) if tenant_id else all_tenants("sweep"):
            # After a failure, one at a time, so that a text the embedder refuses holds up no others.
            batch = list(waiting.filter(pk__gt=last).order_by("pk")[: 1 if failures else BATCH])
        if not batch:
            return
        try:
            _store(batch, vectors_for(batch, hurried=bool(collection_id)))
        except ProviderError as error:
            logger.warning("Could not embed waiting memories: %s", error)
            failures += 1 if error.transient or error.upstream_status in (None, 400, 413, 422) else GIVE_UP_AFTER
            last = batch[0].pk if len(batch) == 1 else last
        else:
            last, failures = batch[-1].pk, 0
            yield len(batch)


def _store(batch: list[Memory], vectors: Vectors) -> None:
    for tenant_id, collection_id in {(memory.tenant_id, memory.collection_id) for memory in batch}:
        with locked_collection(tenant_id, collection_id) as collection:
            if collection:
                # Read again: a memory may have been edited or forgotten while the model ran.
                current = list(Memory.objects.filter(collection=collection, pk__in=[memory.pk for memory in batch]))
                vectors.attach(collection, current)
                Memory.objects.bulk_update([m for m in current if m.embedding is not None], ["embedding"])
                collection.save(update_fields=["embedder"])


def embed_entities() -> None:
    """Embed entities' names for the nightly merge. The sweep does it, so that no write waits."""
    with all_tenants("sweep"):
        waiting = Entity.objects.filter(embedding=None, collection__embedder__startswith=f"{embedder_name()}:")
        entities = list(waiting.order_by("pk")[: BATCH * 16])
    try:
        vectors = vectors_for([Memory(text=entity.name) for entity in entities])
    except ProviderError as error:
        logger.warning("Could not embed entities: %s", error)
        return
    for entity in entities:
        with tenant_scope(entity.tenant_id):
            unchanged = Entity.objects.filter(pk=entity.pk, name=entity.name, collection__embedder=vectors.model)
            unchanged.update(embedding=vectors.by_text[entity.name])


def _of_another_model(name: str) -> QuerySet[Collection]:
    embedded = Exists(Memory.objects.filter(collection=OuterRef("pk"), embedding__isnull=False))
    return Collection.objects.filter(~Q(embedder__startswith=f"{name}:") & embedded)


def count_waiting() -> int:
    with all_tenants("sweep"):
        return Memory.objects.filter(embedding__isnull=True).count()


def has_vectors_of_another_model() -> bool:
    with all_tenants("sweep"):
        return _of_another_model(embedder_name()).exists()
