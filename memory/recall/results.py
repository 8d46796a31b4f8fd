"""Drops near-duplicates, cuts the list, and loads what is left."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.access.actor import Actor
from agents.base.prepared import run_prepared
from agents.scope import running_once
from memory.recall.reach import Reach
from memory.recall.rows import Rows
from memory.recall.scoring import Scored
from memory.store.reads import CITED_SQL, FIELDS, ShownMemory, citations, from_row, with_origin

ABOUT_THE_QUERY = tuple(
    "meaning keywords exact_code answers_match speaker in_period on_agenda tells_when instruction currency".split()
)
NONE = -1  # as a place among the candidates
WHOLE_MESSAGE = 12  # terms; a longer excerpt may be another part of the message than its fact came from
# "+ 0" keeps the planner on the primary key; the collection's index would walk the whole collection.
LOAD = f"""
    SELECT {", ".join(FIELDS)}, {CITED_SQL} FROM memory_memory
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


class Hit(NamedTuple):
    memory: ShownMemory
    score: float
    explanation: dict[str, Any] | None = None
    path: tuple[Step, ...] = ()
    reasons: tuple[str, ...] = ()  # in a context: what counted most
    contributions: Mapping[str, float] = {}  # by signal, if the recall was asked to explain
    similarity: float | None = None  # to the query, unless only the graph led here

    def with_reasons(self) -> "Hit":
        """Name the two signals that were weighed and added most, and the graph if that led to it."""
        worth = sorted(self.contributions.items(), key=itemgetter(1), reverse=True)
        best = [name for name, part in worth[:2] if part > 1e-6]
        return Hit(self.memory, self.score, path=self.path, reasons=tuple(["graph"] * bool(self.path) + best))


def cut(rows: Rows, scored: Scored, *, limit: int, min_score: float) -> list[list[int]]:
    """For each result, its place among the candidates and those of the duplicates that it stands for."""
    groups: dict[tuple[int, bool], list[int]] = {}
    facts = _its_fact(rows, scored)
    taken: set[int] = set()
    for place in map(int, scored.order):
        if place in taken:
            continue
        members = [place] if (fact := facts.item(place)) == NONE else [fact, place]
        wording = rows["fingerprint"].item(members[0]), rows["outdated"].item(members[0])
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


def _its_fact(rows: Rows, scored: Scored) -> NDArray[np.intp]:
    """For each excerpt that says no more than the longest fact learned from it, the place of that fact."""
    facts = scored.order[~rows["is_excerpt"][scored.order]]
    if not len(facts):
        return np.full(len(rows["id"]), NONE)
    messages, lengths = rows["session"] << 24 | rows["position"], rows["length"]
    facts = facts[np.lexsort((lengths[facts], messages[facts]))]
    fact = facts[np.searchsorted(messages[facts], messages, side="right") - 1]
    is_all_in_it = (messages[fact] == messages) & (lengths <= np.minimum(lengths[fact] + 1, WHOLE_MESSAGE))
    is_as_current = rows["outdated"] == (rows["replaced_by"][fact] != 0)
    return np.where(rows["is_excerpt"] & is_all_in_it & is_as_current, fact, NONE)


def load_memories(reach: Reach, ids: list[int]) -> dict[int, ShownMemory]:
    owners = {part.id: reach.owner_of(part) for part in reach.parts}
    memories = {}
    for row in run_prepared(LOAD, [ids, list(owners)]) if ids else ():
        memory = from_row(row)
        memories[memory.id] = with_origin(memory, **owners[memory.collection_id], cited=citations(row[-1]))
    return memories


def load_hits(
    reach: Reach, rows: Rows, scored: Scored, *, limit: int, min_score: float, explain: bool, weigh: Sequence[str]
) -> list[Hit]:
    groups, ids = cut(rows, scored, limit=limit, min_score=min_score), rows["id"].tolist()
    memories = load_memories(reach, [ids[place] for group in groups for place in group])
    places = [max(group, key=scored.scores.__getitem__) for group in groups]
    scores, similarities = scored.scores[places].tolist(), scored.blend["similarity"][places].tolist()
    hits = []
    for group, best, score, similarity, contributions in zip(
        groups, places, scores, similarities, scored.contributions(weigh, places), strict=True
    ):
        # One may have been forgotten since it was scored.
        found = [memories[ids[place]] for place in group if ids[place] in memories]
        if not found:
            continue
        if len(found) > 1 or len(found[0].cited) > 1:
            alike = [memory for memory in found if _is_in_the_same_place(memory, found[0])]
            cited = {(source["session"], source["message"]): source for memory in alike for source in memory.cited}
            found[0].cited = list(cited.values())
        explanation, contributions = scored.explain(best, reach.weights) if explain else (None, contributions)
        hits.append(Hit(found[0], round(score, 6), explanation, (), (), contributions, similarity))
    return hits


def _is_in_the_same_place(one: ShownMemory, other: ShownMemory) -> bool:
    """The same words from another member, or another space, are no source of these."""
    return one.space == other.space and (one.space is None or one.user == other.user)


def touch(ids: list[int]) -> None:
    """Count a use of each of these memories."""
    if ids:
        run_prepared(TOUCH, [ids])


def touching(actor: Actor, ids: list[int]) -> AbstractContextManager[object]:
    """As `touch`, outside a transaction, while the block does work that needs no database."""
    return running_once(actor.tenant_id, TOUCH, [ids]) if ids else nullcontext()
