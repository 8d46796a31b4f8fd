from itertools import combinations
from random import Random

import pytest

from memory.pages import graph
from memory.pages.drawing import SHEETS, draw
from memory.pages.network import Edge, Thing, outline


def ties_on(page):
    return [(tie.subject.label, tie.label, tie.object.label) for tie in page.context["ties"].rows]


def test_every_agents_relations_are_one_graph_and_all_are_reached(api, client, me, monkeypatch):
    api.ok("agents", name="coach")
    api.remember("My sister Ines lives in Faro.", user=me)
    api.remember("My sister Ines works at Borealis.", user=me, agent="coach")
    api.remember("I live in Oslo.", user="someone else")
    every = [("You", "has sister", "Ines"), ("Ines", "lives in", "Faro"), ("Ines", "works at", "Borealis")]

    assert ties_on(client.get("/graph/")) == every
    assert ties_on(client.get("/graph/?agent=coach")) == [every[0], every[2]]
    assert len(client.get("/graph/?entity=ines").context["about"].rows) == 2
    monkeypatch.setattr(graph, "TIES_ON_A_PAGE", 2)
    assert ties_on(client.get("/graph/")) + ties_on(client.get("/graph/?page=2")) == every


def test_another_members_i_is_not_you(api, client, me):
    api.ok("spaces", name="shop", members=[me, "Zoë"])
    api.remember("I live in Porto.", user=me)
    api.remember("I work at Borealis.", user="Zoë", space="shop")
    api.remember("I live in Oslo.", user="Zoë")
    own, shared = ("You", "lives in", "Porto"), ("Zoë", "works at", "Borealis")

    assert ties_on(client.get("/graph/")) == [own, shared]
    assert ties_on(client.get("/graph/?entity=Zoë")) == ties_on(client.get("/graph/?space=shop")) == [shared]
    assert ties_on(client.get("/graph/?entity=You")) == [own]
    api.patch("spaces/shop", remove=[me])
    assert ties_on(client.get("/graph/")) == [own]


def test_a_part_of_a_name_finds_it(api, client, me):
    api.remember("Sarah Chen works at Borealis.", user=me)
    assert client.get("/graph/?entity=sarah").context["chosen"].name == "Sarah Chen"

    api.remember("Sarah Müller lives in Graz.", user=me)

    assert {thing.name for thing in client.get("/graph/?entity=Sarah").context["names"].rows} == {
        "Sarah Chen",
        "Sarah Müller",
    }
    assert client.get("/graph/?entity=muller").context["chosen"].name == "Sarah Müller"
    assert "Nothing is called" in client.get("/graph/?entity=...").text


@pytest.mark.parametrize("count", [1, 4, 40])
def test_no_caption_overlaps_another_or_the_edge_and_the_outline_has_every_tie(count):
    random, names = (
        Random(count),
        ["Jo", "Sarah Chen", "W" * 100, "東京都立大学 理学部", "The Royal Society of Chemistry"],
    )
    things = [Thing(str(number), random.choice(names), "person") for number in range(count)]
    ties = [Edge(random.choice(things[:8]), random.choice(names), random.choice(things), None) for _ in things * 2]

    for sheet in SHEETS:
        drawing = draw(sheet, ties, things, None)
        boxes, frame = [box for _, box in drawing.names] + drawing.labels, drawing.frame
        assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
        assert all(2 * abs(box.x - frame.x) + box.width <= frame.width for box in boxes)
        assert all(2 * abs(box.y - frame.y) + box.height <= frame.height for box in boxes)

    def listed(branches):
        return sum(bool(branch.tie) + listed(branch.branches) for branch in branches)

    assert listed(outline(ties)) == len(ties)
