"""Chooses which memories of a large reach are worth scoring. Every proposer applies the filters before its cut."""

import numpy as np

from memory.recall.postings import Postings
from memory.recall.search import Search
from memory.recall.signals import USUAL_SPREAD, WINDOW, keyword_saturation
from memory.recall.weights import WEIGHTS
from memory.text.traits import Trait

PER_PROPOSER = 120
WITH_NEIGHBOURS = 60  # of each proposer's best
SAMPLE = 128
SEARCHED_EXACTLY = 20_000
SHORTLIST = 2_000

# The signals that need only the row itself, so that a long-winded assistant cannot crowd out the user.
PROMISE = f"""
    %(per_cosine)s * coalesce({Search.COSINE}, 0)
    + CASE WHEN speaker = ANY(%(speakers)s::text[]) THEN %(named)s
           WHEN traits & {Trait.BY_ASSISTANT.value} > 0 THEN %(assistant)s ELSE 0 END
"""
OWNED = "collection_id = ANY(%(collections)s::bigint[]) AND ({eligible})"
BY_MEANING = f"SELECT id FROM memory_memory WHERE {OWNED} ORDER BY {PROMISE} DESC LIMIT %(wanted)s"
BY_SKETCH = f"""
    SELECT id FROM memory_memory WHERE ({{eligible}}) AND id = ANY(ARRAY(
        SELECT id FROM memory_memory WHERE collection_id = ANY(%(comparable)s::bigint[])
        ORDER BY sketch <~> binary_quantize(%(vector)s::vector) LIMIT {SHORTLIST}))
    ORDER BY {PROMISE} DESC LIMIT %(wanted)s
"""
BY_KEYWORD = f"""
    SELECT id FROM unnest(%(ids)s::bigint[], %(matches)s::float8[]) matched(id, match)
    CROSS JOIN LATERAL (
        SELECT {PROMISE} AS promise FROM memory_memory WHERE id = matched.id AND ({{eligible}}) OFFSET 0) found
    ORDER BY match + promise DESC LIMIT %(wanted)s
"""
BY_TIME = f"""
    SELECT id FROM (
        SELECT id, {PROMISE} AS promise FROM memory_memory
        WHERE {OWNED} AND occurred_at >= %(start)s AND occurred_at < %(end)s + interval '7 days'
        ORDER BY occurred_at LIMIT {SHORTLIST * 2}) within
    ORDER BY promise DESC LIMIT %(wanted)s
"""
RELATED = f"""
    SELECT near.id FROM memory_memory seed CROSS JOIN LATERAL (
        SELECT id FROM memory_memory WHERE session_id = seed.session_id
        AND position BETWEEN seed.position + {min(WINDOW)} AND seed.position + {max(WINDOW)}
        AND (position = seed.position OR seed.length < 60) LIMIT 24) near
    WHERE seed.id = ANY(%(seeds)s::bigint[])
    UNION ALL SELECT replaced_by_id FROM memory_memory WHERE id = ANY(%(seeds)s::bigint[]) AND replaced_by_id > 0
"""
LATEST = f"""
    SELECT latest.id FROM unnest(%(collections)s::bigint[]) owner CROSS JOIN LATERAL (
        SELECT id FROM memory_memory WHERE collection_id = owner ORDER BY occurred_at DESC LIMIT {SAMPLE}) latest
"""


def propose(search: Search, postings: Postings, limit: int) -> tuple[list[int], list[int]]:
    """The ids to score, and those of a sample to compare them with."""
    options = {
        "wanted": max(PER_PROPOSER, limit * 3),
        "per_cosine": WEIGHTS["meaning"] / USUAL_SPREAD,
        "named": WEIGHTS["speaker"] if len(search.query.speakers) == 1 else 0,
        "assistant": 0 if search.query.asks_assistant else WEIGHTS["assistant"],
    }
    lists = [_by_meaning(search, options), _by_keyword(search, postings, options)]
    lists += [search.ids(BY_TIME, start=start, end=end, **options) for start, end in search.query.periods]
    seeds = sorted({memory_id for ids in lists for memory_id in ids[:WITH_NEIGHBOURS]})
    lists.append(search.ids(RELATED, seeds=seeds))
    return sorted({memory_id for ids in lists for memory_id in ids}), search.ids(LATEST)


def _by_meaning(search: Search, options: dict[str, float]) -> list[int]:
    if not search.comparable:
        return []
    if search.reach.size > SEARCHED_EXACTLY:
        ids = search.ids(BY_SKETCH, **options)
        # Too few of the shortlist passed the filters; only an exact search can tell whether more exist.
        if len(ids) == options["wanted"]:
            return ids
    return search.ids(BY_MEANING, **options)


def _by_keyword(search: Search, postings: Postings, options: dict[str, float]) -> list[int]:
    lists = [(postings.by_term[term], postings.rarity(term)) for term in search.query.terms]
    if not any(len(found) for found, _ in lists):
        return []
    ids, places = np.unique(np.concatenate([found["id"] for found, _ in lists]), return_inverse=True)
    matches = np.bincount(
        places, np.concatenate([rarity * keyword_saturation(found["count"]) for found, rarity in lists])
    )
    matches *= (WEIGHTS["keywords"] + WEIGHTS["keywords_nearby"]) / matches.max()
    ranked = np.argsort(-matches, kind="stable")
    proposed: list[int] = []
    start, step = 0, int(options["wanted"]) * 4
    # One round, unless the filters turn most matches away.
    while start < len(ranked) and len(proposed) < options["wanted"]:
        chunk = ranked[start : start + step]
        proposed += search.ids(BY_KEYWORD, ids=ids[chunk].tolist(), matches=matches[chunk].tolist(), **options)
        start, step = start + step, step * 8
    return proposed
