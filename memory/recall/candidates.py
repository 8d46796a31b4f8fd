"""Gathers what scoring needs from the database, as arrays.

A small reach is scored whole. In a larger one, vectors, keywords and time each propose memories, and their
neighbours in the conversation come along.
"""

from typing import Any

import numpy as np

from memory.filters import Filters
from memory.recall import proposals
from memory.recall.postings import read_postings
from memory.recall.query import Query
from memory.recall.reach import Reach
from memory.recall.rows import NO_VECTOR, Candidates, Rows
from memory.recall.search import QueryVector, Search

SCORED_WHOLE = 1_500

# name, NumPy type, SQL. Packed into one byte string, a thousand rows cost about as much as thirty ordinary ones.
COLUMNS = [
    ("id", ">i8", "int8send(id)"),
    ("cosine", ">f8", f"float8send(coalesce({Search.COSINE}, {NO_VECTOR}))"),
    ("session", ">i8", "int8send(coalesce(session_id, -id))"),
    ("position", ">i4", "int4send(coalesce(position, 0))"),
    ("traits", ">i2", "int2send(traits)"),
    ("length", ">i4", "int4send(length)"),
    ("occurred", ">i8", "timestamptz_send(occurred_at)"),
    ("importance", ">f8", "float8send(importance)"),
    ("accesses", ">i4", "int4send(access_count)"),
    ("fingerprint", ">i8", "int8send(fingerprint)"),
    ("replaced_by", ">i8", "int8send(coalesce(replaced_by_id, 0))"),
]
FLAGS = {
    "is_excerpt": "kind = 'excerpt'",
    "outdated": "outdated",
    "has_speaker": "speaker <> ''",
    "named": "speaker = ANY(%(speakers)s::text[])",
    "eligible": "({eligible}) IS TRUE",
}
_BITS = " + ".join(f"({test})::int * {1 << bit}" for bit, test in enumerate(FLAGS.values()))
COLUMNS.append(("flags", ">i4", f"int4send({_BITS})"))
PACKED = np.dtype([(name, kind) for name, kind, _ in COLUMNS])
LOAD = f"SELECT string_agg({' || '.join(sql for *_, sql in COLUMNS)}, '') FROM memory_memory WHERE "
# "+ 0" keeps the planner on the primary key; the collection's index would walk the whole collection.
PROPOSED = "id = ANY(%(ids)s::bigint[]) AND collection_id + 0 = ANY(%(collections)s::bigint[])"


def gather(reach: Reach, query: Query, vector: QueryVector | None, filters: Filters, limit: int) -> Candidates:
    """Memories that the filters exclude come too, marked so: they are context for the others."""
    search = Search(reach, query, vector, filters)
    postings = read_postings(reach, [*query.terms, *query.name_terms])
    if reach.size <= SCORED_WHOLE:
        rows = _load(search, "collection_id = ANY(%(collections)s::bigint[])")
        usual = rows["cosine"][rows["cosine"] != NO_VECTOR]
    else:
        usual = proposals.sample_cosines(search)
        rows = _load(search, PROPOSED, ids=proposals.propose(search, postings, usual, limit))
    return Candidates(rows, usual, postings, reach.mean_length)


def _load(search: Search, where: str, **parameters: Any) -> Rows:
    [(packed,)] = search.run(LOAD + where, **parameters)
    table = np.frombuffer(packed or b"", dtype=PACKED)
    order = np.lexsort((table["id"], table["position"], table["session"]))
    rows = {name: table[name].astype(kind.lstrip(">"))[order] for name, kind, _ in COLUMNS}
    return rows | {name: rows["flags"] & (1 << bit) > 0 for bit, name in enumerate(FLAGS)}
