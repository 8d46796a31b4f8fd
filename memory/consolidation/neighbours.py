"""Finds the known memories that a new one has to be compared with. Only its own collection is searched."""

from collections.abc import Sequence

from agents.base.prepared import run_prepared
from agents.providers.embeddings import Vector, literal
from memory.consolidation.candidates import Neighbour
from memory.models import Collection, Memory
from memory.store.reads import FIELDS
from memory.store.sketches import SEARCHED_EXACTLY, on_shortlist
from memory.text.grammar.claims import read_claim
from memory.text.terms import fingerprint, terms

# What Mem0 keeps under other labels is never merged or replaced, since it can be deleted by them.
CURRENT = """kind <> 'excerpt' AND status = 'active' AND (expires_at IS NULL OR expires_at > now())
    AND labels = %(labels)s::text[]"""
# Some callers hold no lock, and `reembed` may have switched the collection's model since they read it.
VECTOR = "(SELECT %(vector)s::vector FROM memory_collection WHERE id = %(collection)s AND embedder = %(model)s)"
DISTANCE = f"embedding <#> {VECTOR}"
EVERYTHING = "collection_id = %(collection)s"
SHORTLIST = on_shortlist(collection="%(collection)s", vector=VECTOR, size="500")
# By meaning; by attribute, since "moved to Graz" is not near "lives in Porto"; and by the words of what has ended.
FIND = f"""
    SELECT coalesce(-({DISTANCE}), 0), {", ".join(FIELDS)} FROM memory_memory WHERE {CURRENT} AND id = ANY(ARRAY(
        (SELECT id FROM memory_memory WHERE {{among}} AND {CURRENT} ORDER BY {DISTANCE} LIMIT 8)
        UNION (SELECT id FROM (
            SELECT id, embedding FROM memory_memory WHERE {EVERYTHING} AND slot = %(slot)s AND {CURRENT} LIMIT 2000
        ) alike ORDER BY {DISTANCE}, id DESC LIMIT 8)
        UNION (SELECT memory_id FROM memory_posting WHERE {EVERYTHING} AND term = ANY(%(terms)s::text[]) LIMIT 60)
    )) ORDER BY 1 DESC, id DESC LIMIT 24
"""


def slot_of(memory: Memory) -> int:
    """Equal for memories about the same attribute of the same subject."""
    claim = read_claim(memory.text, memory.speaker)
    return fingerprint(claim.subject, claim.attribute)


def find_neighbours(collection: Collection, memory: Memory, vector: Vector | None) -> list[Neighbour]:
    """The closest first. `vector` is from the collection's model, or None."""
    sql = FIND.replace("{among}", EVERYTHING if collection.size <= SEARCHED_EXACTLY else SHORTLIST)
    parameters = {
        "collection": collection.pk,
        "vector": None if vector is None else literal(vector),
        "model": collection.embedder,
        "slot": memory.slot,
        "labels": memory.labels,
        "terms": terms(read_claim(memory.text, memory.speaker).ends)[:4],
    }
    found = [
        Neighbour(Memory.from_db("default", FIELDS, values), cosine)
        for cosine, *values in run_prepared(sql, parameters)
    ]
    return [neighbour for neighbour in found if neighbour.memory.pk != memory.pk]


def ids_of(neighbours: Sequence[Neighbour]) -> list[int]:
    return [neighbour.memory.pk for neighbour in neighbours]
