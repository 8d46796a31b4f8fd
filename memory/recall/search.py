"""Runs recall's SQL, with the owner, the filters and the query bound once."""

from dataclasses import dataclass, field
from typing import Any

from django.db import connection
from django.db.models import Q

from agents.base.compiled import CompiledQuery
from agents.base.prepared import run_prepared
from agents.providers.calibration import Scale
from agents.providers.embeddings import Vector, literal
from memory.models import Memory
from memory.recall.query import Query
from memory.recall.reach import Reach
from memory.store.filters import Filters, compiled_once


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
        self._eligible = _compile(filters)
        self._parameters = {
            **self._eligible.values,
            **filters.slots,
            "collections": reach.collection_ids,
            "model": vector.model if vector else None,
            "vector": literal(vector.values) if vector else None,
            "speakers": query.speakers,
        }

    def run(self, sql: str, **parameters: Any) -> list[tuple[Any, ...]]:
        """`{eligible}` in the SQL stands for the filters."""
        return run_prepared(sql.replace("{eligible}", self._eligible.sql), self._parameters | parameters)

    def ids(self, sql: str, **parameters: Any) -> list[int]:
        return [row[0] for row in self.run(sql, **parameters)]


@compiled_once
def _compile(condition: Q) -> CompiledQuery:
    """The ORM's condition, so that lists and recall cannot disagree."""
    query = Memory.objects.filter(condition).query
    return CompiledQuery(*query.get_compiler(connection=connection).compile(query.where))
