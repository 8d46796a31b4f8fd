"""People and things, drawn on the server as SVG links, so that the keyboard and screen readers reach each one."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, OuterRef, Q, Subquery
from django.http import HttpResponse

from agents.pages.visits import READ, Visit, page
from memory.models import Entity, Mention, Relation
from memory.store.filters import Filters
from memory.store.graph.fragments import USER
from memory.store.graph.reads import list_entities, list_relations
from memory.store.reads import list_memories

MOST_DRAWN, MOST_LINES, MOST_MEMORIES = 36, 200, 30
WIDTH, HEIGHT, MARGIN = 880, 560, 70
LABEL_HEIGHT = 14


@dataclass(frozen=True)
class Node:
    entity: Entity
    x: int
    y: int

    @property
    def name(self) -> str:
        return "You" if self.entity.name == USER else self.entity.name


@page(READ)
def graph(visit: Visit) -> HttpResponse:
    actor, name = visit.actor, visit.request.GET.get("entity", "").strip() or None
    entities = list_entities(actor, **visit.owner)
    relations = list_relations(actor, **visit.owner, entity=name)
    uses = Mention.objects.filter(entity=OuterRef("pk")).values("entity").annotate(count=Count("pk")).values("count")
    about = []
    with actor.transaction():
        chosen = list_entities(actor, **visit.owner, entity=name).first() if name else None
        if name:
            near = Q(pk__in=relations.values("subject")) | Q(pk__in=relations.values("object"))
            entities = entities.filter(near | Q(pk=chosen.pk if chosen else 0))
            naming = Mention.objects.filter(entity=chosen.pk if chosen else 0).values("memory")
            about = list(
                list_memories(actor, **visit.owner, filters=Filters())
                .filter(pk__in=naming)
                .order_by("-pk")[:MOST_MEMORIES]
            )
        drawn: list[Entity] = list(entities.alias(uses=Subquery(uses)).order_by("-uses", "pk")[: MOST_DRAWN + 1])
        lines = list(
            relations.filter(subject__in=drawn[:MOST_DRAWN], object__in=drawn[:MOST_DRAWN]).order_by("-pk")[:MOST_LINES]
        )
    nodes = _lay_out(drawn[:MOST_DRAWN], lines)
    distinct = {(line.subject_id, line.predicate, line.object_id): line for line in reversed(lines)}
    edges, between = [], Counter[frozenset[int]]()
    for line in (line for line in distinct.values() if line.subject_id != line.object_id):
        pair = frozenset((line.subject_id, line.object_id))
        edges.append(_edge(line, nodes, between[pair]))
        between[pair] += 1
    context = {
        "name": name,
        "chosen": chosen and nodes.get(chosen.pk),
        "about": about,
        "has_more": len(drawn) > MOST_DRAWN,
    }
    return visit.render(
        "memory/graph.html", context | {"nodes": nodes.values(), "edges": edges, "size": (WIDTH, HEIGHT)}
    )


def _edge(relation: Relation, nodes: dict[int, Node], row: int) -> dict[str, Any]:
    """The labels of one pair's relations stand one under another."""
    start, end = nodes[relation.subject_id], nodes[relation.object_id]
    x, y = (start.x + end.x) // 2, (start.y + end.y) // 2 + row * LABEL_HEIGHT
    return {"start": start, "end": end, "x": x, "y": y, "relation": relation}


def _lay_out(entities: list[Entity], relations: list[Relation]) -> dict[int, Node]:
    import networkx  # takes a fifth of a second, which only this page should pay

    network = networkx.Graph()
    network.add_nodes_from(entity.pk for entity in entities)
    # A weak pull to the most mentioned keeps what is unconnected from pushing the rest into a corner.
    network.add_edges_from(((entities[0].pk, entity.pk) for entity in entities[1:]), weight=0.25)
    network.add_edges_from(((relation.subject_id, relation.object_id) for relation in relations), weight=1)
    places = networkx.spring_layout(network, iterations=200, seed=1, scale=min(len(entities) / 6, 1))
    across, down = WIDTH / 2 - MARGIN, HEIGHT / 2 - MARGIN / 2
    return {
        entity.pk: Node(
            entity,
            round(WIDTH / 2 + places[entity.pk][0] * across),
            round(HEIGHT / 2 - 8 + places[entity.pk][1] * down),
        )
        for entity in entities
    }
