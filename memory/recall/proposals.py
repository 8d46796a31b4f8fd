"""Chooses which memories of a large reach are worth scoring. Every proposer applies the filters before its cut."""

import math

import numpy as np

from memory.recall.measures import WINDOW, Values, keyword_saturation, mean_and_spread
from memory.recall.postings import Postings
from memory.recall.search import Search
from memory.recall.weights import WEIGHTS
from memory.store.sketches import SEARCHED_EXACTLY, on_shortlist
from memory.text.traits import Trait

PER_PROPOSER = 150  # with a hundred thousand memories, twice that
WITH_WIDER_CONTEXT = 20  # of each proposer's best
SAMPLE = 1_500
SHORTLIST = 1_000  # and one more for every SHORTLIST_SHARE memories
SHORTLIST_SHARE = 30
MOST_IN_PERIOD = 4_000

# The signals that need only the row itself, so that a long-winded assistant cannot crowd out the user.
PROMISE = f"""
    %(per_cosine)s * coalesce({Search.COSINE}, 0)
    + CASE WHEN speaker = ANY(%(speakers)s::text[]) THEN %(named)s
           WHEN traits & {Trait.BY_ASSISTANT.value} > 0 THEN %(assistant)s ELSE 0 END
    + CASE WHEN traits & {Trait.DATED.value} > 0 THEN %(dated)s ELSE 0 END
"""
OWNED = "collection_id = ANY(%(collections)s::bigint[]) AND ({eligible})"
BY_MEANING = f"SELECT id FROM memory_memory WHERE {OWNED} ORDER BY {PROMISE} DESC LIMIT %(wanted)s"
ON_SHORTLIST = on_shortlist(collection=Search.COMPARABLE, vector="%(vector)s::vector", size="%(shortlist)s")
BY_SKETCH = (
    f"SELECT id FROM memory_memory WHERE ({{eligible}}) AND {ON_SHORTLIST} ORDER BY {PROMISE} DESC LIMIT %(wanted)s"
)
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
        ORDER BY occurred_at DESC LIMIT {MOST_IN_PERIOD}) within
    ORDER BY promise DESC LIMIT %(wanted)s
"""
RELATED = """
    SELECT near.id FROM unnest(%(seeds)s::bigint[], %(radii)s::int[]) wanted(id, radius)
    CROSS JOIN LATERAL (SELECT session_id, position FROM memory_memory WHERE id = wanted.id OFFSET 0) seed
    CROSS JOIN LATERAL (
        SELECT id FROM memory_memory WHERE session_id = seed.session_id
        AND position BETWEEN seed.position - radius AND seed.position + radius LIMIT 24) near
    UNION ALL SELECT coalesce(replaced_by_id, doubted_by_id) FROM memory_memory
    WHERE id = ANY(%(seeds)s::bigint[]) AND coalesce(replaced_by_id, doubted_by_id) > 0
"""
# A uuid is random, so the first few in its order are a fair sample.
SAMPLED_COSINES = f"""
    SELECT array_agg(cosine) FROM unnest(%(sampled)s::bigint[], %(shares)s::int[]) part(owner, share)
    CROSS JOIN LATERAL (
        SELECT {Search.COSINE} AS cosine FROM memory_memory WHERE collection_id = owner
        ORDER BY uuid LIMIT share) sample WHERE cosine IS NOT NULL
"""


def propose(search: Search, postings: Postings, usual_cosines: Values, limit: int) -> list[int]:
    options = {
        "wanted": max(int(PER_PROPOSER * (1 + min(search.reach.size / 100_000, 1))), limit * 2),
        "per_cosine": WEIGHTS["meaning"] / mean_and_spread(search.scale.usual(usual_cosines))[1] * search.scale.slope,
        "named": WEIGHTS["speaker"] if len(search.query.speakers) == 1 else 0,
        "dated": WEIGHTS["dated"] + WEIGHTS["tells_when"] * search.query.asks_when,
        "assistant": 0 if search.query.asks_assistant else WEIGHTS["assistant"],
    }
    lists = [_by_meaning(search, options), _by_keyword(search, postings, options)]
    lists += [search.ids(BY_TIME, start=start, end=end, **options) for start, end in search.query.periods]
    # The very best bring their neighbours' neighbours, since a neighbour may win and needs its own context.
    radii = {memory_id: max(WINDOW) for ids in lists for memory_id in ids[: int(options["wanted"]) // 2]}
    radii |= {memory_id: 2 * max(WINDOW) for ids in lists for memory_id in ids[:WITH_WIDER_CONTEXT]}
    lists.append(search.ids(RELATED, seeds=list(radii), radii=list(radii.values())))
    return sorted({memory_id for ids in lists for memory_id in ids})


def sample_cosines(search: Search) -> Values:
    sizes = {part.id: part.size for part in search.reach.parts if part.id in search.comparable}
    shares = [math.ceil(SAMPLE * size / sum(sizes.values())) for size in sizes.values()]
    return np.array(search.run(SAMPLED_COSINES, sampled=list(sizes), shares=shares)[0][0] or [], dtype=float)


def _by_meaning(search: Search, options: dict[str, float]) -> list[int]:
    if not search.comparable:
        return []
    if search.reach.size > SEARCHED_EXACTLY:
        ids = search.ids(BY_SKETCH, shortlist=SHORTLIST + search.reach.size // SHORTLIST_SHARE, **options)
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
    start, step = 0, int(options["wanted"]) * 3
    # One round, unless the filters turn most matches away.
    while start < len(ranked) and len(proposed) < options["wanted"]:
        chunk = ranked[start : start + step]
        proposed += search.ids(BY_KEYWORD, ids=ids[chunk].tolist(), matches=matches[chunk].tolist(), **options)
        start, step = start + step, step * 8
    return proposed
