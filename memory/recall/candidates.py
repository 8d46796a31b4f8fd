"""Gathers what scoring needs from the database, as arrays.

A small reach is scored whole. In a larger one, vectors, keywords and time each propose memories, and their
neighbours in the conversation come along.
"""

from datetime import datetime
from typing import Any

import numpy as np

from agents.providers.embeddings import can_read
from memory.models.packing import LAYOUT
from memory.recall import proposals
from memory.recall.postings import Postings
from memory.recall.query import Query
from memory.recall.reach import Reach
from memory.recall.rows import NO_VECTOR, Candidates, Rows
from memory.recall.search import QueryVector, Search
from memory.store.agenda import agenda_of
from memory.store.filters import Filters

SCORED_WHOLE = 1_500

# `Memory.packed`, and then what depends on the query.
COLUMNS = [*((name, kind) for name, kind, _ in LAYOUT), ("cosine", ">f8"), ("named", "?"), ("eligible", "?")]
PACKED = np.dtype(COLUMNS)
LOAD = f"""
    SELECT string_agg(packed || float8send(coalesce({Search.COSINE}, {NO_VECTOR}))
        || int2send(((speaker = ANY(%(speakers)s::text[]))::int * 256 + (({{eligible}}) IS TRUE)::int)::int2), '')
    FROM memory_memory WHERE
"""
# "+ 0" keeps the planner on the primary key; the collection's index would walk the whole collection.
PROPOSED = "id = ANY(%(ids)s::bigint[]) AND collection_id + 0 = ANY(%(collections)s::bigint[])"


def gather(
    reach: Reach,
    query: Query,
    vector: QueryVector | None,
    postings: Postings,
    filters: Filters,
    limit: int,
    now: datetime,
    asked_at: tuple[int, int] | None = None,
) -> Candidates:
    """Memories that the filters exclude come too, marked so: they are context for the others."""
    search = Search(reach, query, vector, filters)
    wished = agenda_of(reach.holds_for_user, now, filters).wished_for(query.agenda).entries if query.agenda else []
    on_agenda = [entry.memory.pk for entry in wished]
    if reach.size <= SCORED_WHOLE:
        rows = _load(search, "collection_id = ANY(%(collections)s::bigint[])")
        usual = rows["cosine"][rows["cosine"] != NO_VECTOR]
    else:
        usual = proposals.sample_cosines(search)
        rows = _load(search, PROPOSED, ids=proposals.propose(search, postings, usual, limit) + on_agenda)
    if asked_at:
        # As a perfect match it would lift its neighbours, and make every real answer look poor beside it.
        others = (rows["session"] != asked_at[0]) | (rows["position"] != asked_at[1]) | ~rows["is_excerpt"]
        rows = {name: column[others] for name, column in rows.items()}
    if vector:
        scale, has_vector = vector.scale, rows["cosine"] != NO_VECTOR
        rows["cosine"], usual = np.where(has_vector, scale.usual(rows["cosine"]), NO_VECTOR), scale.usual(usual)
    understood = vector is not None and can_read(vector.model, query.subject)
    return Candidates(rows, usual, postings, reach.mean_length, understood, on_agenda)


def _load(search: Search, where: str, **parameters: Any) -> Rows:
    [(packed,)] = search.run(LOAD + where, **parameters)
    table = np.frombuffer(packed or b"", dtype=PACKED)
    order = np.lexsort((table["id"], table["position"], table["session"]))
    return {name: table[name].astype(kind.lstrip(">"))[order] for name, kind in COLUMNS}
