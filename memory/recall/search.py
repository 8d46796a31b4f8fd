"""Runs recall's SQL, with the owner, the filters and the query bound once."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

from django.db import connection

from agents.base.prepared import run_prepared
from agents.providers.calibration import Scale
from agents.providers.embeddings import Vector, literal
from memory.models import Memory
from memory.recall.query import Query
from memory.recall.reach import Reach
from memory.store.filters import Filters


@dataclass(frozen=True)
class QueryVector:
    model: str
    values: Vector
    scale: Scale = field(default_factory=Scale)


class Search:
    # Stored vectors have length 1, so the inner product is the cosine. Another model's are never compared, and the
    # statement itself asks whose they are, since `reembed` may have switched them a moment ago.
    MADE_BY = (
        "ANY(ARRAY(SELECT id FROM memory_collection WHERE id = ANY(%(collections)s::bigint[]) AND {} = %(model)s))"
    )
    COMPARABLE = MADE_BY.format("embedder")
    COSINE = f"""CASE WHEN collection_id = {COMPARABLE} THEN -(embedding <#> %(vector)s::vector)
        WHEN collection_id = {MADE_BY.format("spare_embedder")} THEN -(spare_embedding <#> %(vector)s::vector) END"""

    def __init__(self, reach: Reach, query: Query, vector: QueryVector | None, filters: Filters) -> None:
        self.reach = reach
        self.query = query
        self.scale = vector.scale if vector else Scale()
        self.comparable = [
            part.id for part in reach.parts if vector and vector.model in (part.embedder, part.spare_embedder)
        ]
        self._eligible, filter_parameters = _unfiltered() if filters == Filters() else _compile(filters)
        self._parameters = {
            **filter_parameters,
            "collections": reach.collection_ids,
            "model": vector.model if vector else None,
            "vector": literal(vector.values) if vector else None,
            "speakers": query.speakers,
        }

    def run(self, sql: str, **parameters: Any) -> list[tuple[Any, ...]]:
        """`{eligible}` in the SQL stands for the filters."""
        return run_prepared(sql.replace("{eligible}", self._eligible), self._parameters | parameters)

    def ids(self, sql: str, **parameters: Any) -> list[int]:
        return [row[0] for row in self.run(sql, **parameters)]


def _compile(filters: Filters) -> tuple[str, dict[str, Any]]:
    """The ORM's condition, so that lists and recall cannot disagree, with its parameters given names."""
    query = Memory.objects.filter(filters.condition()).query
    sql, values = query.get_compiler(connection=connection).compile(query.where)
    names = [f"filter{number}" for number in range(len(values))]
    return sql % tuple(f"%({name})s" for name in names), dict(zip(names, values, strict=True))


@cache
def _unfiltered() -> tuple[str, dict[str, Any]]:
    return _compile(Filters())
