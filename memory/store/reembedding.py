"""Changes the embedding model in place.

New vectors are built in the spare column. Once all exist, each collection swaps its two columns in one transaction.
Recall reads whichever column its own model made, so processes with either model work throughout.
"""

from collections.abc import Callable, Iterator
from functools import partial

from django.db.models import F, QuerySet

from agents.errors import ProviderError
from agents.providers.embeddings import embed
from agents.scope import all_tenants
from memory.models import Collection, Entity, Memory
from memory.store.owners import locked_collection
from memory.store.vectors import BATCH, embedded_text, vectors_for

REFUSED = (400, 413, 422)


def configured_model() -> str:
    return embed(["Which model is this?"]).model


def _for_each(collections: QuerySet[Collection], change: Callable[[Collection], None]) -> int:
    """Each in a transaction of its own, under its lock."""
    with all_tenants("sweep"):
        found = list(collections.order_by("pk").values_list("tenant", "pk"))
    for tenant_id, collection_id in found:
        with locked_collection(tenant_id, collection_id) as collection:
            if collection and (collection := collections.filter(pk=collection_id).first()):
                change(collection)
    return len(found)


def begin(model: str) -> int:
    """Returns how many vectors are still to be built."""
    _for_each(Collection.objects.exclude(embedder=model).exclude(spare_embedder=model), partial(_set_spare, model))
    with all_tenants("sweep"):
        return _unbuilt(model).count()


def _set_spare(model: str, collection: Collection) -> None:
    Memory.objects.filter(collection=collection, spare_embedding__isnull=False).update(spare_embedding=None)
    Collection.objects.filter(pk=collection.pk).update(spare_embedder=model)


def _unbuilt(model: str) -> QuerySet[Memory]:
    changing = Collection.objects.filter(spare_embedder=model).exclude(embedder=model)
    return Memory.objects.filter(collection__in=changing, spare_embedding__isnull=True)


def build(model: str) -> Iterator[int]:
    """Yields the size of each batch. Memories written meanwhile are reached too."""
    last = 0
    while True:
        with all_tenants("sweep"):
            batch = list(_unbuilt(model).filter(pk__gt=last).order_by("pk")[:BATCH])
        if not batch:
            return
        _build(batch, model)
        last = batch[-1].pk
        yield len(batch)


def _build(batch: list[Memory], model: str) -> None:
    try:
        vectors = vectors_for(batch)
    except ProviderError as error:
        if error.upstream_status not in REFUSED:
            raise
        for memory in batch if len(batch) > 1 else ():  # one text that is refused must not hold up the rest
            _build([memory], model)
        return
    if vectors.model != model:
        raise ProviderError("The embedder changed its dimensions in mid-run.", transient=False)

    def store(collection: Collection) -> None:
        # Read again: a memory may have been edited or forgotten while the model ran.
        current = list(Memory.objects.filter(collection=collection, pk__in=[memory.pk for memory in batch]))
        for memory in current:
            memory.spare_embedding = vectors.by_text.get(embedded_text(memory))
        Memory.objects.bulk_update(current, ["spare_embedding"])

    _for_each(Collection.objects.filter(pk__in={memory.collection_id for memory in batch}, spare_embedder=model), store)


def switch(model: str) -> int:
    """Returns how many collections changed over. Their old vectors become the spare ones."""
    return _for_each(Collection.objects.filter(spare_embedder=model).exclude(embedder=model), _swap)


def _swap(collection: Collection) -> None:
    Memory.objects.filter(collection=collection).update(embedding=F("spare_embedding"), spare_embedding=F("embedding"))
    Entity.objects.filter(collection=collection).update(embedding=None)
    Collection.objects.filter(pk=collection.pk).update(embedder=F("spare_embedder"), spare_embedder=F("embedder"))


def drop_old(model: str) -> None:
    _for_each(Collection.objects.filter(embedder=model).exclude(spare_embedder=""), partial(_set_spare, ""))
