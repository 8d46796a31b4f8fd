"""From signals to a score between 0 and 1. No I/O."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.base.weights import Ranking
from memory.recall.measures import DAY, Measured, Values, days
from memory.recall.reach import Reach
from memory.recall.rows import Rows
from memory.recall.weights import FIT, STANDING, WEIGHTS

RECENCY_RATE = 0.05  # a day
FULL_ACCESS = 20
BEST = 3  # candidates whose evidence speaks for the query
UNRELATED_COSINE, RELATED_COSINE, LEAST_SUPPORT = 0.15, 0.35, 0.1
CLASSIC_POOL = 30
OUTDATED_PENALTY = 0.5
PASS_ON = 4  # of the best candidates; further down, a wrong replacement would cost more places than a right one gains
LONGEST_CHAIN = 8
DOUBT_MARGIN = 0.75
Doubts = Sequence[tuple[int, int]]  # ids of a memory, and of the later one that may have ended it and ranks above it


@dataclass(frozen=True)
class Scored:
    signals: dict[str, Values]
    inherited: Values
    blend: dict[str, Values]
    scores: Values
    order: NDArray[np.intp]  # of the candidates that may be returned, best first

    def explain(self, place: int, weights: dict[str, float]) -> tuple[dict[str, Any], dict[str, float]]:
        """The whole sum behind one score, as the API shows it, and what each signal added to it."""
        signals = {name: _term(values[place], WEIGHTS[name]) for name, values in self.signals.items()}
        signals["currency"] = _term(self.inherited[place], 1)
        blend = {name: _term(self.blend[name][place], weights[name]) for name in weights}
        contributions = {name: term["value"] * term["weight"] for name, term in signals.items()}
        return {"signals": signals, "blend": blend}, contributions

    def contributions(self, names: Sequence[str], places: list[int]) -> list[dict[str, float]]:
        """What these signals added to each of these scores."""
        added = [
            self.inherited[places] if name == "currency" else self.signals[name][places] * WEIGHTS[name]
            for name in names
        ]
        return [dict(zip(names, row, strict=True)) for row in np.reshape(added, (len(names), len(places))).T.tolist()]


def _term(value: float, weight: float) -> dict[str, float]:
    return {"value": round(float(value), 6), "weight": round(weight, 6)}


def score(
    rows: Rows, measured: Measured, reach: Reach, *, now: datetime, limit: int, as_of: bool, doubts: Doubts = ()
) -> Scored:
    returnable = np.flatnonzero(rows["eligible"] & measured.matched)
    sums = weighted_sum(measured.signals)
    # What is outdated now was current at the time that `as_of` asks about.
    inherited = np.zeros(len(rows["id"])) if as_of else _currency(rows, sums)
    for doubted, later in doubts:
        ahead = (sums + inherited)[rows["id"] == doubted].max() + DOUBT_MARGIN
        inherited = np.where(rows["id"] == later, np.maximum(inherited, ahead - sums), inherited)
    relevance = calibrate(measured, sums, inherited)
    blend = {
        "relevance": relevance,
        "similarity": rows["cosine"].clip(0, 1),
        "recency": np.exp(-RECENCY_RATE * np.maximum(days(now) - rows["occurred"] / DAY, 0)),
        "importance": rows["importance"],
        "access": np.minimum(rows["accesses"] / FULL_ACCESS, 1),
    }
    if reach.ranking == Ranking.CLASSIC:
        # Added outright, recency and importance would outvote every match, so they choose among the best only.
        returnable = _best_first(returnable, relevance, rows)[: max(CLASSIC_POOL, 2 * limit)]
    else:
        # In proportion to relevance, they settle near-ties and cannot lift what does not fit.
        blend |= {name: blend[name] * relevance for name in ("recency", "importance", "access")}
    scores = np.sum([weight * blend[name] for name, weight in reach.weights.items()], axis=0).clip(0, 1)
    return Scored(measured.signals, inherited, blend, scores, _best_first(returnable, scores, rows))


def calibrate(measured: Measured, sums: Values, inherited: Values) -> Values:
    """Puts the sums, which only order one query's candidates, on a scale that holds across queries."""
    final = sums + inherited
    anything_fits = _logistic(sum(FIT[name] * value for name, value in query_evidence(measured, sums).items()))
    standing = _logistic(STANDING["constant"] + STANDING["behind_best"] * (sums.max() - final))
    evidence = measured.evidence
    similar = (evidence["cosine"] - UNRELATED_COSINE) / (RELATED_COSINE - UNRELATED_COSINE)
    timely = measured.signals["in_period"] + measured.signals["on_agenda"]
    support = np.max([similar, 2 * evidence["coverage"], evidence["exact_code"], timely], axis=0)
    # With few memories, the second best may have nothing to do with the query. Each is held to the best
    # support at or below its rank, which lowers such a tail and never changes the order.
    rising = np.argsort(final)
    support[rising] = np.maximum.accumulate(support[rising])
    return anything_fits * standing * support.clip(LEAST_SUPPORT, 1)


def _logistic(log_odds: Any) -> Values:
    return 1 / (1 + np.exp(-np.clip(log_odds, -30, 30)))


def weighted_sum(signals: dict[str, Values]) -> Values:
    return np.array([WEIGHTS[name] for name in signals]) @ np.array(list(signals.values()))


def query_evidence(measured: Measured, sums: Values) -> dict[str, float]:
    """Whether anything fits, judged by the best few candidates. The filters have no say in it."""
    best = np.argsort(-sums)[:BEST]
    evidence = {name: float(values[best].max()) for name, values in measured.evidence.items()}
    # Among more memories, chance alone brings a closer one.
    return {"constant": 1.0, "log_candidates": float(np.log(len(sums))), **evidence}


def _best_first(places: NDArray[np.intp], scores: Values, rows: Rows) -> NDArray[np.intp]:
    return places[np.lexsort((-rows["id"][places], -scores[places]))]


def _currency(rows: Rows, sums: Values) -> Values:
    """A current fact answers whatever its older versions would have answered best, and they rank below it."""
    lifted = np.where(sums >= np.sort(sums)[-PASS_ON:][0], sums, -np.inf)
    replaced = np.flatnonzero(rows["replaced_by"])
    if len(replaced):
        order = np.argsort(rows["id"])
        successors = order[
            np.searchsorted(rows["id"], rows["replaced_by"][replaced], sorter=order).clip(max=len(rows["id"]) - 1)
        ]
        loaded = rows["id"][successors] == rows["replaced_by"][replaced]
        for _ in range(LONGEST_CHAIN):
            np.maximum.at(lifted, successors[loaded], lifted[replaced[loaded]])
    return np.maximum(lifted - sums, 0) - OUTDATED_PENALTY * (rows["outdated"] | (rows["replaced_by"] > 0))
