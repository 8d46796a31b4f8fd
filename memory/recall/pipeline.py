"""The stages of a recall, in order."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache, partial
from typing import Any

import numpy as np
from django.conf import settings
from django.utils import timezone

from agents.access.actor import Actor
from agents.base import metrics
from agents.base.validation import check_limit, check_time, clean_text
from agents.errors import ProviderError
from agents.models import Permission
from agents.providers.calibration import scale_of
from agents.providers.embeddings import embed, start_embedding
from agents.providers.rerankers import Reranker, get_reranker, rerank
from memory.recall import results
from memory.recall.candidates import gather
from memory.recall.expansion import expand
from memory.recall.measures import Values, measure
from memory.recall.postings import Postings, read_postings
from memory.recall.query import Query, read_query
from memory.recall.reach import Reach, announce_shown, find_reach
from memory.recall.results import Hit
from memory.recall.rows import Rows
from memory.recall.scoring import Scored, score
from memory.recall.search import QueryVector
from memory.store.filters import Filters
from memory.store.vectors import embedded_text
from memory.text.dates import local_time

DOUBTED = 2  # of the best hits: above each comes what may have ended it


@dataclass(frozen=True)
class PreparedQuery:
    """A query that has been read. What it needs for a search is fetched once, however often it is searched for."""

    query: Query
    given_now: datetime | None
    now: datetime  # in the user's time zone
    seconds_to_read: float
    vector: Callable[[], QueryVector]
    postings: Callable[[], Postings]  # call it in the tenant's scope
    started: Future[QueryVector] | None = None


@dataclass
class Recalled:
    query: Query
    hits: list[Hit] = field(default_factory=list)
    degraded: list[str] = field(default_factory=list)  # what was missing, in words for an operator
    milliseconds: dict[str, float] = field(default_factory=dict)
    candidates: int = 0
    vector: QueryVector | None = None

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.note_stage(name, time.perf_counter() - began)

    def note_stage(self, name: str, seconds: float) -> None:
        self.milliseconds[name] = round(seconds * 1000, 3)
        metrics.stage_seconds.labels("recall", name).observe(seconds)


def recall(
    actor: Actor,
    *,
    user: str,
    agent: str,
    query: str,
    limit: int = 10,
    largest_limit: int = 0,
    now: datetime | None = None,
    touch: bool = True,
    **options: Any,
) -> Recalled:
    """Find the memories that best answer a query, best first. `options` are those of `search_reach`.

    `largest_limit` is for a protocol that promises more results than the installation's limit.
    """
    actor.require(Permission.READ)
    if not 1 <= limit <= largest_limit:
        check_limit(limit)
    text = clean_text(query, "query", limit=settings.MAX_QUERY_CHARS)
    now = now and check_time(now, "now")
    reach = find_reach(actor, user, agent)
    recalled = search_reach(actor, reach, ask(reach, text, now), limit=limit, touch=touch, **options)
    announce_shown(actor, reach, [hit.memory for hit in recalled.hits])
    return recalled


def ask(reach: Reach, text: str, now: datetime | None, *, ahead: bool = False) -> PreparedQuery:
    """`ahead` is for a caller who has other work to do while it is embedded."""
    began, moment = time.perf_counter(), local_time(now or timezone.now(), reach.time_zone)
    query = read_query(text, speakers=reach.speakers, now=moment)
    seconds = time.perf_counter() - began
    when_needed = cache(partial(_vector_for, query.subject))
    started = start_embedding(when_needed) if ahead and reach.parts else None
    postings = cache(partial(read_postings, reach, [*query.terms, *query.name_terms]))
    return PreparedQuery(query, now, moment, seconds, started.result if started else when_needed, postings, started)


def _vector_for(query: str) -> QueryVector:
    embeddings = embed([query], hurried=True, as_queries=True)
    return QueryVector(embeddings.model, embeddings.vectors[0], scale_of(embeddings.model, for_queries=True))


def search_reach(
    actor: Actor,
    reach: Reach,
    question: PreparedQuery,
    *,
    limit: int,
    filters: Filters = Filters(),  # noqa: B008 (frozen)
    min_score: float = 0,
    hops: int | None = None,
    touch: bool = False,
    explain: bool = False,
    asked_at: tuple[int, int] | None = None,
    weigh: Sequence[str] = (),
    transaction: ExitStack | None = None,
) -> Recalled:
    """The search itself, for a caller who has checked the request and chooses among the results.

    `touch` counts a use of each. `asked_at` is the session and position of a stored message that is the query itself.
    `weigh` names the signals whose contributions are wanted without `explain`.
    A caller who reads before and after it passes their `transaction`. The search ends it only to wait for a model.
    """
    filters, now = replace(filters, now=question.given_now), question.now
    recalled = Recalled(question.query)
    recalled.note_stage("read", question.seconds_to_read)
    if not reach.parts:
        return recalled
    with ExitStack() as own:
        transaction = transaction or own  # entering a scope that it has open already does nothing
        if not (question.started and question.started.done()):
            transaction.close()  # none may wait for a model
        with recalled.stage("embed"):
            vector = recalled.vector = _embed(reach, question, recalled)
        with recalled.stage("gather"):
            transaction.enter_context(actor.transaction(fixed_plans=True))
            candidates = gather(reach, recalled.query, vector, question.postings(), filters, limit, now, asked_at)
        rows = candidates.rows
        recalled.candidates = len(rows["id"])
        if not len(rows["id"]):
            return recalled
        with recalled.stage("score"):
            measured = measure(recalled.query, candidates)
            rank = partial(score, rows, measured, reach, now=now, limit=limit, as_of=filters.as_of is not None)
            scored = rank()
        if reach.rerank and len(scored.order) and (reranker := get_reranker()):
            with recalled.stage("rerank"):
                texts = _texts_to_rerank(reach, rows, scored)
                transaction.close()
                measured.signals["reranker"] = _second_opinion(reranker, texts, len(rows["id"]), recalled)
                scored = rank()
                transaction.enter_context(actor.transaction(fixed_plans=True))
        with recalled.stage("load"):
            load = partial(
                results.load_hits, reach, rows, limit=limit, min_score=min_score, explain=explain, weigh=weigh
            )
            recalled.hits = load(scored)
            if doubts := [(hit.memory.pk, key) for hit in recalled.hits[:DOUBTED] if (key := hit.memory.doubted_by_id)]:
                recalled.hits = load(rank(doubts=doubts))
        if hops or (hops is None and recalled.query.asks_why):
            with recalled.stage("graph"):
                expanded = expand(reach, recalled.query, filters, recalled.hits, hops)
                recalled.hits = [hit for hit in expanded if hit.score >= min_score][:limit]
        if touch:
            results.touch([hit.memory.pk for hit in recalled.hits])
    return recalled


def _embed(reach: Reach, question: PreparedQuery, recalled: Recalled) -> QueryVector | None:
    try:
        vector = question.vector()
    except ProviderError as error:
        recalled.degraded.append(f"Searched by keyword only. {error}")
        return None
    if any(part.embedder not in ("", vector.model) and part.spare_embedder != vector.model for part in reach.parts):
        recalled.degraded.append(
            "Some memories were searched by keyword only: another model embedded them. Run `reembed`."
        )
    return vector


def _texts_to_rerank(reach: Reach, rows: Rows, scored: Scored) -> dict[int, str]:
    places = {int(rows["id"][place]): int(place) for place in scored.order[: settings.RERANKER_CANDIDATES]}
    memories = results.load_memories(reach, list(places))
    return {places[key]: memory.attributed(embedded_text(memory)) for key, memory in memories.items()}


def _second_opinion(reranker: Reranker, texts: dict[int, str], size: int, recalled: Recalled) -> Values:
    """Relative to its favourite, so that scores keep their scale. Unread candidates tie with its last."""
    try:
        opinions = rerank(reranker, recalled.query.text, list(texts.values())) if texts else np.zeros(1)
    except ProviderError as error:
        recalled.degraded.append(f"Not reranked. {error}")
        return np.zeros(size)
    signal = np.full(size, opinions.min())
    signal[list(texts)] = opinions
    return signal - opinions.max()
