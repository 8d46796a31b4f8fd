"""Finds the known memories that a new one has to be compared with.

Only its own collection is searched, and in a space the other members' too.
"""

from collections.abc import Sequence
from typing import NamedTuple

from agents.base.prepared import run_prepared
from agents.providers.embeddings import Vector, literal
from memory.consolidation.candidates import Neighbour
from memory.models import Collection, Memory
from memory.reader.labels import CATEGORIES
from memory.store.reads import FIELDS, from_row
from memory.store.sketches import SEARCHED_EXACTLY, on_shortlist
from memory.text.terms import terms
from memory.text.traits import Trait


class Breadth(NamedTuple):
    """How many are taken in each way. They go by rank, since cosines mean something else for each embedder."""

    by_meaning: int
    by_topic: int  # "moved to Graz" is not near "we're in Porto"
    by_words: int


NARROW, WIDE = Breadth(6, 3, 2), Breadth(12, 6, 5)
MOST_TERMS, MOST_POSTINGS = 24, 200

# A statement that arrives late is also compared with what has been said, and replaced, since.
# What Mem0 keeps under other labels is never merged or replaced, since it can be deleted by them.
# A member's "I" stays theirs, and what an agent did never ends what a person said.
COMPARABLE = f"""kind <> 'excerpt' AND (status = 'active' OR (status = 'superseded' AND stated_at > %(said)s))
    AND (expires_at IS NULL OR expires_at > now() OR (sort = 'state' AND position IS NOT NULL))
    AND labels = %(labels)s::text[] AND (speaker IN (%(speaker)s, '') OR %(speaker)s = '') AND id <> %(own)s
    AND (collection_id = %(collection)s OR traits & {Trait.OF_ONESELF.value} = 0)
    AND (by_agent OR NOT %(by_agent)s)"""
# Some callers hold no lock, and `reembed` may have switched the collection's model since they read it.
SAME_MODEL = "ANY(ARRAY(SELECT id FROM memory_collection WHERE id = ANY(%(among)s::bigint[]) AND embedder = %(model)s))"
DISTANCE = f"CASE WHEN collection_id = {SAME_MODEL} THEN embedding <#> %(vector)s::vector END"
EVERYTHING = "collection_id = ANY(%(among)s::bigint[])"
SHORTLIST = on_shortlist(collection=SAME_MODEL, vector="%(vector)s::vector", size="500")
FIND = f"""
    SELECT coalesce(-({DISTANCE}), 0), {", ".join(FIELDS)} FROM memory_memory WHERE id = ANY(ARRAY(
        (SELECT id FROM memory_memory WHERE {{among}} AND {COMPARABLE}
            ORDER BY {DISTANCE}, id DESC LIMIT %(by_meaning)s)
        UNION (SELECT id FROM (
            SELECT id, collection_id, embedding FROM memory_memory
            WHERE {EVERYTHING} AND topic IN (%(topic)s, 0) AND {COMPARABLE} LIMIT 2000
        ) alike ORDER BY {DISTANCE}, id DESC LIMIT %(by_topic)s)
        UNION (SELECT memory_id FROM (
            SELECT memory_id, sum(rarity) AS shared FROM unnest(%(terms)s::text[]) wanted, LATERAL (
                SELECT memory_id, 1.0 / count(*) OVER () AS rarity FROM (
                    SELECT memory_id FROM memory_posting WHERE {EVERYTHING} AND term = wanted LIMIT {MOST_POSTINGS}
                ) holding
            ) weighed GROUP BY memory_id ORDER BY shared DESC LIMIT {MOST_POSTINGS}
        ) sharing WHERE (SELECT {COMPARABLE} FROM memory_memory WHERE id = memory_id)
        ORDER BY shared DESC, memory_id DESC LIMIT %(by_words)s)
    )) ORDER BY 1 DESC, id DESC
"""
LATEST = """
    SELECT max((SELECT id FROM memory_memory WHERE collection_id = peer ORDER BY collection_id DESC, id DESC LIMIT 1))
    FROM unnest(%s::bigint[]) peer
"""
FACTS_AFTER = """
    SELECT count(*) > 0 FROM memory_memory WHERE collection_id = ANY(%s::bigint[]) AND id > %s AND topic IS NOT NULL
"""


def topic_of(category: str) -> int:
    return CATEGORIES.index(category) + 1 if category in CATEGORIES else 0


def find_neighbours(
    collection: Collection, memory: Memory, vector: Vector | None, breadth: Breadth = WIDE
) -> list[Neighbour]:
    """The closest first. `vector` is from the collection's model, or None."""
    sql = FIND.replace("{among}", EVERYTHING if collection.size <= SEARCHED_EXACTLY else SHORTLIST)
    parameters = breadth._asdict() | {
        "collection": collection.pk,
        "among": [collection.pk] if memory.traits & Trait.OF_ONESELF else collection.with_peers(),
        "by_agent": memory.by_agent,
        "vector": None if vector is None else literal(vector),
        "model": collection.embedder,
        "own": memory.pk or 0,
        "said": memory.stated_at,
        "speaker": memory.speaker,
        "topic": memory.topic or 0,
        "labels": memory.labels,
        "terms": list(dict.fromkeys(terms(memory.text)))[:MOST_TERMS],
    }
    rows = run_prepared(sql, parameters)
    return [Neighbour(from_row(values), cosine) for cosine, *values in rows]


def latest_id(collection: Collection) -> int:
    """A collection's writers take turns, so whatever is stored later has a greater id."""
    return run_prepared(LATEST, [collection.with_peers()])[0][0] or 0


def has_facts_after(collection: Collection, memory_id: int) -> bool:
    return run_prepared(FACTS_AFTER, [collection.with_peers(), memory_id])[0][0]


def ids_of(neighbours: Sequence[Neighbour]) -> list[int]:
    return [neighbour.memory.pk for neighbour in neighbours]
