"""Reads the keyword index."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.base.prepared import run_prepared
from memory.recall.reach import Reach

POSTING = np.dtype([("id", ">i8"), ("count", ">i2")])
READ = """
    SELECT (SELECT string_agg(int8send(memory_id) || int2send(count), '') FROM memory_posting
            WHERE collection_id = ANY(%s::bigint[]) AND term = wanted.term COLLATE "C")
    FROM unnest(%s::text[]) WITH ORDINALITY wanted(term, place) ORDER BY place
"""


@dataclass(frozen=True)
class Postings:
    by_term: dict[str, NDArray[Any]]
    size: int  # of the reach

    def rarity(self, term: str) -> float:
        """BM25's inverse document frequency."""
        found = len(self.by_term[term])
        return float(np.log1p((max(self.size - found, 0) + 0.5) / (found + 0.5)))

    def counts(self, terms: Sequence[str], ids: NDArray[np.int64]) -> NDArray[np.float64]:
        """How often each term occurs in each of these memories: a row for each term."""
        order = np.argsort(ids)
        in_order = ids[order]
        table = np.zeros((len(terms), len(ids)))
        for row, term in zip(table, terms, strict=True):
            postings = self.by_term[term]
            places = np.searchsorted(in_order, postings["id"]).clip(max=len(ids) - 1)
            present = in_order[places] == postings["id"]
            row[order[places[present]]] = postings["count"][present]
        return table

    def terms_in(self, terms: Sequence[str], ids: Sequence[int]) -> dict[int, set[str]]:
        """Which of these terms each of these memories has."""
        counts = self.counts(terms, np.array(ids)).T.tolist()
        return {key: set(compress(terms, found)) for key, found in zip(ids, counts, strict=True)}


def read_postings(reach: Reach, terms: Sequence[str]) -> Postings:
    rows = run_prepared(READ, [reach.collection_ids, list(terms)])
    packed = [np.frombuffer(row[0] or b"", POSTING).astype(POSTING.newbyteorder("=")) for row in rows]
    return Postings(dict(zip(terms, packed, strict=True)), reach.size)
