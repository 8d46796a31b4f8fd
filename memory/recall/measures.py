"""Measures every candidate against the query. No I/O."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.recall.query import Query
from memory.recall.rows import NO_VECTOR, Candidates, Rows
from memory.text.terms import is_code
from memory.text.traits import Trait

Values = NDArray[np.float64]

# What cosines look like before a user has enough memories to tell, and how many memories that belief is worth.
USUAL_COSINE, USUAL_SPREAD, USUAL_WEIGHT = 0.1, 0.1, 20
COSINE_OF_ALL_TERMS = 0.6
K1, B = 0.8, 0.3
WEAKEST_BEST_MATCH = 0.4  # share of the query's terms below which even the best match counts for less
WINDOW = {-2: 0.7, -1: 1.0, 1: 0.7, 2: 0.7}  # messages away: how much of a term's weight carries over
SHORT_MESSAGE = 36  # terms; longer messages explain themselves, and lend and borrow less
DAYS_BEFORE, DAYS_AFTER = 1.5, 5  # people tell of things in the days after they happen
EPOCH = datetime(2000, 1, 1, tzinfo=UTC)  # PostgreSQL's
DAY = 86_400e6


@dataclass(frozen=True)
class Measured:
    signals: dict[str, Values]  # order one query's candidates
    evidence: dict[str, Values]  # mean the same in every query
    matched: NDArray[np.bool_]  # by anything at all


def days(moment: datetime) -> float:
    return (moment - EPOCH).total_seconds() / 86_400


def keyword_saturation(counts: NDArray[Any], relative_length: Any = 1.0) -> Values:
    return counts * (K1 + 1) / (counts + K1 * (1 - B + B * relative_length))


class Neighbourhood:
    """Moves values between memories that sit near each other in a session."""

    def __init__(self, rows: Rows) -> None:
        keys = rows["session"] << 24 | rows["position"]
        self._first, message = _runs(keys)
        self._message = message
        lengths = np.bincount(message, rows["length"] * rows["is_excerpt"])
        brevity = np.minimum(1, SHORT_MESSAGE / np.maximum(lengths, 1))
        self.brevity = brevity[message]
        self._neighbours = {}
        distinct = keys[self._first]
        for offset in WINDOW:
            places = np.minimum(np.searchsorted(distinct, keys + offset), len(distinct) - 1)
            self._neighbours[offset] = places, (distinct[places] == keys + offset) * brevity[places] * self.brevity

    def best_in_message(self, values: Values) -> Values:
        return np.maximum.reduceat(values, self._first)[self._message]

    def from_neighbours(self, values: Values, *offsets: int) -> list[Values]:
        """The best value in the message at each offset, weakened where either message is long."""
        one_each = len(self._first) == values.shape[-1]
        best = values if one_each else np.maximum.reduceat(values, self._first, axis=-1)
        return [best.take(places, axis=-1) * share for places, share in map(self._neighbours.__getitem__, offsets)]


def _runs(keys: NDArray[np.int64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where each run of equal keys starts, and which run each key is in."""
    starts = np.concatenate([[True], keys[1:] != keys[:-1]])
    return starts.nonzero()[0], starts.cumsum() - 1


def measure(query: Query, candidates: Candidates) -> Measured:
    rows, postings = candidates.rows, candidates.postings
    conversation = Neighbourhood(rows)
    has = {trait: rows["traits"] & trait.value > 0 for trait in Trait}
    meaning = _meaning(candidates)

    counts = postings.counts(query.terms, rows["id"])
    strength = keyword_saturation(counts, rows["length"] / candidates.mean_length)
    rarity = np.array([postings.rarity(term) for term in query.terms])
    whole_query = max(rarity.sum(), 1e-9)
    nearby = strength
    for share, borrowed in zip(WINDOW.values(), conversation.from_neighbours(strength, *WINDOW), strict=True):
        nearby = np.maximum(nearby, share * borrowed)

    def keyword_signal(table: Values) -> Values:
        scores = rarity @ table
        return scores / max(scores.max(), WEAKEST_BEST_MATCH * min(whole_query, 3 * rarity.max(initial=1e-9)))

    keywords = keyword_signal(strength)
    direct = np.maximum(0, meaning / 2 + 2 * keywords)
    codes = [place for place, term in enumerate(query.terms) if is_code(term)]
    exact = (counts[codes] > 0).mean(axis=0) if codes else np.zeros(len(rows["id"]))
    in_period = _in_period(query, rows)
    on_agenda = np.isin(rows["id"], candidates.on_agenda)
    mentioned = postings.counts(query.name_terms, rows["id"]).any(axis=0)
    # A note that has no speaker is about whoever it mentions.
    named = np.where(rows["has_speaker"], rows["named"], mentioned)
    by_assistant = has[Trait.BY_ASSISTANT] & ~named
    learned = ~rows["is_excerpt"]

    signals = {
        "meaning": meaning,
        "its_facts": np.maximum(conversation.best_in_message(np.where(learned, meaning, -np.inf)) - meaning, 0)
        * ~learned,
        "keywords": keywords,
        "exact_code": exact,
        "keywords_nearby": keyword_signal(nearby),
        "answers_match": conversation.from_neighbours(direct * has[Trait.ENDS_IN_QUESTION], -1)[0],
        "same_turn_of_talk": np.add(*conversation.from_neighbours(direct, -2, 2)),
        "speaker": named * (len(query.speakers) == 1),
        "assistant": by_assistant * (not query.asks_assistant),
        "in_period": in_period,
        "on_agenda": on_agenda / (1 + query.other_terms),
        "tells_when": (has[Trait.DATED] & query.asks_when),
        "personal": has[Trait.PERSONAL] | learned,
        "dated": has[Trait.DATED],
        "substance": np.where(learned, 1, np.log1p(np.minimum(rows["length"], 30)) / np.log1p(30)),
        "instruction": has[Trait.INSTRUCTION] * np.clip(meaning / 2, 0, 1),
        "learned": learned & (rows["session"] > 0),
        "only_asks": has[Trait.ONLY_ASKS],
    }
    coverage = rarity @ np.minimum(nearby, 1) / whole_query
    has_meaning = (rows["cosine"] != NO_VECTOR) & candidates.understood
    evidence = {
        # With no vector to ask, the words have to speak for the meaning too.
        "cosine": np.where(has_meaning, rows["cosine"].clip(0), COSINE_OF_ALL_TERMS * coverage**0.5),
        "coverage": coverage,
        "exact_code": exact,
        # The time alone is evidence only if the query asks for little else.
        "in_period": np.maximum(in_period, on_agenda) / max(query.other_terms, 1) ** 2,
    }
    matched = (rows["cosine"] != NO_VECTOR) | counts.any(axis=0) | (in_period > 0.1) | on_agenda
    return Measured({name: values.astype(float) for name, values in signals.items()}, evidence, matched)


def mean_and_spread(cosines: Values) -> tuple[float, float]:
    weight = len(cosines) + USUAL_WEIGHT
    mean = (cosines.sum() + USUAL_COSINE * USUAL_WEIGHT) / weight
    return mean, np.sqrt((np.square(cosines - mean).sum() + USUAL_SPREAD**2 * USUAL_WEIGHT) / weight)


def _meaning(candidates: Candidates) -> Values:
    """The cosine as a z-score among this user's memories. With no vector it is 0: ordinary."""
    cosines = candidates.rows["cosine"]
    mean, spread = mean_and_spread(candidates.usual_cosines)
    return np.where((cosines != NO_VECTOR) & candidates.understood, (cosines - mean) / spread, 0)


def _in_period(query: Query, rows: Rows) -> Values:
    occurred = rows["occurred"] / DAY
    closeness = np.zeros(len(rows["id"]))
    for start, end in query.periods:
        distance = np.maximum((days(start) - occurred) / DAYS_BEFORE, (occurred - days(end)) / DAYS_AFTER)
        # A step at each edge, so that the day itself beats the morning after, and the evening before by more.
        edge = np.where(occurred < days(start), 0.4, 0.8)
        closeness = np.maximum(closeness, np.where(distance <= 0, 1, edge * np.exp(-np.maximum(distance, 0))))
    return closeness
