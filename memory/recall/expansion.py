"""Follows the graph from the best hits, and from the entities that the query names."""

import re
from dataclasses import dataclass
from itertools import islice

from django.db.models import Q, QuerySet

from memory.models import Kind, Link, LinkType, Memory, Mention, Relation
from memory.recall.query import Query
from memory.recall.reach import Reach
from memory.recall.results import Hit, Step, load_memories
from memory.store.filters import Filters
from memory.store.graph.fragments import USER
from memory.store.graph.store import name_key
from memory.text.terms import terms

MOST_HOPS = 3
WHY_HOPS = 2
SEEDS = 3
PER_HOP = 20  # memories that go on to the next hop
MOST_EDGES = 200
CAUSAL = [LinkType.CAUSED_BY, LinkType.LED_TO, LinkType.BASED_ON, LinkType.ENABLES, LinkType.BLOCKED_BY]
# How much of a score survives a step.
CARRIED = dict.fromkeys(CAUSAL, 0.9) | {LinkType.PART_OF: 0.8, LinkType.REPLACES: 0.7, LinkType.RELATED_TO: 0.6}
THROUGH_ENTITY = 0.6
NAMED_ENTITY, MATCHING_TRIPLE = 0.3, 0.6  # the scores that they start from


@dataclass(frozen=True)
class Reached:
    score: float
    path: tuple[Step, ...] = ()


def expand(reach: Reach, query: Query, filters: Filters, hits: list[Hit], hops: int | None) -> list[Hit]:
    """With no `hops`, only a question that asks why is expanded, and only along causes."""
    allowed = Memory.objects.filter(filters.condition(), collection__in=reach.collection_ids)
    facts = [hit for hit in hits if hit.memory.kind != Kind.EXCERPT][:SEEDS]
    seeds = {hit.memory.pk: Reached(hit.score) for hit in facts if hit.score >= facts[0].score / 2}
    reached = (_from_entities(reach, query, allowed) if hops else {}) | seeds
    frontier = dict(reached)
    for _ in range(hops or WHY_HOPS):
        found = _step(frontier, allowed, causes_only=not hops)
        better = [item for item in found.items() if item[0] not in reached or item[1].score > reached[item[0]].score]
        frontier = dict(sorted(better, key=lambda item: -item[1].score)[:PER_HOP])
        if not frontier:
            break
        reached |= frontier

    merged = {hit.memory.pk: hit for hit in hits}
    missing = [key for key in reached if key not in merged]
    merged |= {key: Hit(memory, 0) for key, memory in (load_memories(reach, missing) if missing else {}).items()}
    for key in reached.keys() & merged.keys():
        hit, via = merged[key], reached[key]
        merged[key] = hit._replace(score=max(hit.score, round(via.score, 6)), path=via.path)
    return sorted(merged.values(), key=lambda hit: -hit.score)


def _from_entities(reach: Reach, query: Query, allowed: QuerySet[Memory]) -> dict[int, Reached]:
    words = list(islice(re.findall(r"[\w&+#-]+", name_key(query.text[:100]) + " " + query.text[100:].lower()), 200))
    phrases = {" ".join(words[start : start + size]) for size in (1, 2, 3) for start in range(len(words))}
    named = Mention.objects.filter(key__in=phrases - {name_key(USER)}, entity__collection__in=reach.collection_ids)
    entities = list(named.values_list("entity", flat=True).distinct()[:PER_HOP])
    mentions = Mention.objects.filter(entity__in=entities, memory__in=allowed).order_by("-pk")[:PER_HOP]
    found = {
        key: Reached(NAMED_ENTITY, (Step(None, "mentions", str(uuid), name),))
        for key, uuid, name in mentions.values_list("memory", "memory__uuid", "entity__name")
    }
    triples = Relation.objects.filter(Q(subject__in=entities) | Q(object__in=entities), memory__in=allowed).order_by(
        "-pk"
    )
    for key, uuid, name, predicate in triples.values_list("memory", "memory__uuid", "subject__name", "predicate")[
        :MOST_EDGES
    ]:
        if set(terms(predicate.replace("_", " "))) & set(query.terms):
            found[key] = Reached(MATCHING_TRIPLE, (Step(None, predicate, str(uuid), name),))
    return found


def _step(frontier: dict[int, Reached], allowed: QuerySet[Memory], *, causes_only: bool) -> dict[int, Reached]:
    found: dict[int, Reached] = {}

    def arrive(start: int, end: int, carried: float, step: Step) -> None:
        score = frontier[start].score * carried
        if end not in found or score > found[end].score:
            found[end] = Reached(score, (*frontier[start].path, step))

    links = Link.objects.filter(relation__in=CAUSAL) if causes_only else Link.objects.all()
    links = links.filter(Q(origin__in=frontier, target__in=allowed) | Q(target__in=frontier, origin__in=allowed))
    # "related_to" sorts late, so the cap falls on automatic links before deliberate ones.
    edges = links.order_by("relation", "-pk").values_list(
        "origin", "origin__uuid", "relation", "target", "target__uuid"
    )
    for origin, origin_uuid, relation, target, target_uuid in edges[:MOST_EDGES]:
        step = Step(str(origin_uuid), relation, str(target_uuid))
        for start, end in ((origin, target), (target, origin)):
            if start in frontier:
                arrive(start, end, CARRIED[LinkType(relation)], step)
    if causes_only:
        return found
    # Nearly everything mentions the user, so that says nothing.
    ours = Mention.objects.filter(memory__in=frontier).exclude(key=name_key(USER))
    by_entity = {row[0]: row[1:] for row in ours.values_list("entity", "memory", "memory__uuid", "entity__name")}
    others = Mention.objects.filter(entity__in=by_entity, memory__in=allowed).order_by("-pk")
    for entity, end, end_uuid in others.values_list("entity", "memory", "memory__uuid")[:MOST_EDGES]:
        start, start_uuid, name = by_entity[entity]
        arrive(start, end, THROUGH_ENTITY, Step(str(start_uuid), "mentions", str(end_uuid), name))
    return found
