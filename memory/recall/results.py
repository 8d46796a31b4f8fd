"""Drops near-duplicates, cuts the list, and loads what is left."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db import connection

from agents.prepared import run_prepared
from memory.models import Memory
from memory.reads import CITED_SQL, FIELDS
from memory.recall.reach import Reach
from memory.recall.rows import Rows
from memory.recall.scoring import Scored

WHOLE_MESSAGE = 12  # terms; a longer excerpt may be another part of the message than its fact came from
# "+ 0" keeps the planner on the primary key; the collection's index would walk the whole collection.
LOAD = f"""
    SELECT {CITED_SQL}, {", ".join(FIELDS)} FROM memory_memory
    WHERE id = ANY(%s::bigint[]) AND collection_id + 0 = ANY(%s::bigint[])
"""
# A recall waits neither for a writer nor for the disk: a lost count matters less than a pause.
TOUCH = """
    UPDATE memory_memory SET access_count = access_count + 1, last_accessed_at = now(),
        importance = coalesce(full_importance, importance), full_importance = NULL
    WHERE id = ANY(ARRAY(SELECT id FROM memory_memory WHERE id = ANY(%s::bigint[]) FOR NO KEY UPDATE SKIP LOCKED))
    AND set_config('synchronous_commit', 'off', true) = 'off'
"""


class Step(NamedTuple):
    origin: str | None
    relation: str
    target: str
    entity: str | None = None


@dataclass(frozen=True)
class Hit:
    memory: Memory  # with the extra columns of `reads.for_display`
    score: float
    explanation: dict[str, Any] | None = None
    path: tuple[Step, ...] = ()
    reasons: tuple[str, ...] = ()  # in a context: what counted most


def cut(rows: Rows, scored: Scored, *, limit: int, min_score: float) -> list[list[int]]:
    """For each result, its place among the candidates and those of the duplicates that it stands for."""
    groups: dict[tuple[int, bool], list[int]] = {}
    facts = _facts_by_message(rows, scored)
    taken: set[int] = set()
    for place in map(int, scored.order):
        if place in taken:
            continue
        members = _with_its_fact(rows, place, facts)
        wording = int(rows["fingerprint"][members[0]]), bool(rows["outdated"][members[0]])
        members = [member for member in members if member not in taken]
        group = groups.get(wording, [])
        if group and not rows["is_excerpt"][members[0]] and not rows["is_excerpt"][group[0]]:
            wording, group = (members[0], False), []  # two records under the caller's own ids stay two
        if scored.scores[place] < min_score or (len(groups) == limit and not group):
            break
        # The memory that can be edited stands for the words that said it.
        groups[wording] = group + members if rows["is_excerpt"][members[0]] else members + group
        taken.update(members)
    return list(groups.values())


def _facts_by_message(rows: Rows, scored: Scored) -> dict[int, int]:
    """The longest of each message's facts that may be returned."""
    facts = scored.order[~rows["is_excerpt"][scored.order]]
    facts = facts[rows["length"][facts].argsort(kind="stable")]
    return dict(zip((rows["session"][facts] << 24 | rows["position"][facts]).tolist(), facts.tolist(), strict=True))


def _with_its_fact(rows: Rows, place: int, facts: dict[int, int]) -> list[int]:
    """An excerpt that says no more than the fact learned from it is a duplicate of that fact."""
    fact = facts.get(int(rows["session"][place]) << 24 | int(rows["position"][place]))
    is_all_in_it = (
        fact is not None
        and rows["length"][place] <= rows["length"][fact] + 1
        and rows["length"][place] <= WHOLE_MESSAGE
    )
    if (
        fact is not None
        and is_all_in_it
        and rows["is_excerpt"][place]
        and rows["outdated"][place] == bool(rows["replaced_by"][fact])
    ):
        return [fact, place]
    return [place]


def load_memories(reach: Reach, ids: list[int]) -> dict[int, Memory]:
    parts = {part.id: part for part in reach.parts}
    memories = {}
    for cited, *values in run_prepared(LOAD, [ids, list(parts)]):
        memory: Any = Memory.from_db(connection.alias, FIELDS, values)
        part = parts[memory.collection_id]
        memory.user, memory.agent = reach.user if part.has_user else None, reach.agent if part.has_agent else None
        memory.cited = cited
        memories[memory.pk] = memory
    return memories


def load_hits(reach: Reach, rows: Rows, scored: Scored, groups: list[list[int]], *, explain: bool) -> list[Hit]:
    memories = load_memories(reach, [int(rows["id"][place]) for group in groups for place in group])
    hits = []
    for group in groups:
        # One may have been forgotten since it was scored.
        found: list[Any] = [memories[key] for place in group if (key := int(rows["id"][place])) in memories]
        if found:
            cited = {(source["session"], source["message"]): source for memory in found for source in memory.cited}
            found[0].cited = list(cited.values())
            best = max(group, key=lambda place: scored.scores[place])
            explanation = scored.explain(best, reach.weights) if explain else None
            hits.append(Hit(found[0], round(float(scored.scores[best]), 6), explanation))
    return hits


def touch(hits: list[Hit]) -> None:
    if hits:
        run_prepared(TOUCH, [[hit.memory.pk for hit in hits]])
