from datetime import timedelta

import pytest
from django.utils import timezone

from agents.scope import all_tenants
from memory import tasks
from memory.consolidation.tidying import tidy
from memory.models import Collection, Entity
from memory.store.graph.extraction import read_graph
from tests.support import tables_holding, texts


def entities(api, **query):
    return {entity["name"]: entity for entity in api.get("entities", user="a", **query).json()["results"]}


def triples(api, **query):
    found = api.get("relations", user="a", **query).json()["results"]
    return {(triple["subject"], triple["predicate"], triple["object"]) for triple in found}


def tidy_up():
    tasks.sweep()
    with all_tenants("sweep"):
        collection = Collection.objects.get()
    return tidy(collection.tenant_id, collection.pk, since=timezone.now() - timedelta(days=1))


def test_the_rules_build_typed_entities_with_aliases_and_triples(api):
    api.learn("My sister Ines works at Borealis.", "My sister lives in Leeds.")

    assert triples(api) == {
        ("User", "has_sister", "Ines"),
        ("Ines", "works_at", "Borealis"),
        ("Ines", "lives_in", "Leeds"),
    }
    assert {name: entity["type"] for name, entity in entities(api).items()} == {
        "User": "person",
        "Ines": "person",
        "Borealis": "organisation",
        "Leeds": "place",
    }
    assert entities(api, entity="my sister")["Ines"]["aliases"] == ["my sister"]


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("I have a daughter named Zoe", "User has_daughter Zoe"),
        ("My kids are Leo and Mia", "User has_child Leo; User has_child Mia"),
        ("I am married to Priya", "User has_spouse Priya"),
        ("Ines is my sister", "User has_sister Ines"),
        ("Tom's wife Anna is a vet", "Tom has_wife Anna; Anna works_as vet"),
        ("My ex wife Clara lives in Rome", "User has_former_wife Clara; Clara lives_in Rome"),
        ("My mother in law does the pickups", "User has_mother-in-law my mother-in-law"),
        ("My dog walker is Sue", ""),
        ("My wife is Danish", ""),
        ("my dad called Vodafone", ""),
        ("I gave my daughter Calpol", ""),
        ("Honestly, my boss is a nightmare", "User has_boss my boss"),
        ("I haven't decided on a name", ""),
        ("I work for a booking company in Halifax", ""),
        ("I live on tinned soup", ""),
        ("I might move to Graz", ""),
        ("Tom's car is a Golf", ""),
    ],
)
def test_a_relation_is_read_only_where_it_is_said(said, expected):
    assert (
        "; ".join(f"{one.name} {relation} {other.name}" for one, relation, other in read_graph(said).triples)
        == expected
    )


def test_a_relatives_relative_is_someone_else(api):
    api.remember("My brother Tom is a teacher")
    api.remember("My brother's wife Anna is a nurse")

    assert triples(api) == {
        ("User", "has_brother", "Tom"),
        ("Tom", "works_as", "teacher"),
        ("Tom", "has_wife", "Anna"),
        ("Anna", "works_as", "nurse"),
    }


def test_namesakes_stay_apart_and_what_could_be_either_is_left_out(api):
    for text in (
        "My dentist is Robin",
        "My cousin Robin lives in Hull",
        "Robin works at Borealis",
        "My cousin likes jazz",
    ):
        api.remember(text)
    tidy_up()

    assert triples(api) == {
        ("User", "has_dentist", "Robin"),
        ("User", "has_cousin", "Robin (cousin)"),
        ("Robin (cousin)", "lives_in", "Hull"),
        ("Robin (cousin)", "likes", "jazz"),
    }


def test_forgetting_one_namesake_leaves_the_other_as_they_were(api):
    dentist = api.remember("My dentist is Robin")
    api.remember("My cousin Robin lives in Hull")

    api.delete(f"memories/{dentist['id']}")

    assert tables_holding("dentist") == []
    assert entities(api, entity="Robin").keys() == {"Robin (cousin)"}


def test_a_triple_holds_while_its_memory_does(api):
    api.learn({"content": "I live in Porto.", "at": "2020-01-01T00:00:00Z"})
    api.learn("I moved to Graz.")

    assert triples(api) == {("User", "lives_in", "Graz")}
    assert triples(api, as_of="2021-01-01T00:00:00Z") == {("User", "lives_in", "Porto")}


def test_forgetting_removes_what_only_that_memory_supported(api):
    memory = api.remember("My sister Ines works at Borealis")
    api.remember("I work at Borealis")

    api.delete(f"memories/{memory['id']}")

    assert tables_holding("Ines") == tables_holding("sister") == []
    assert triples(api) == {("User", "works_at", "Borealis")}


@pytest.fixture
def chain(api):
    for text in ("I like coffee", "We chose a blue logo", "The team uses a kanban board"):
        api.remember(text)
    root = api.remember("A storm flooded the basement", id="storm")
    cause = api.remember(
        "Orders vanished overnight", connections=[{"to": "storm", "relation": "caused_by"}], tags=["ops"]
    )
    api.remember("We chose Kafka", connections=[{"to": cause["id"], "relation": "caused_by"}])
    return root, cause


def test_why_reaches_a_cause_that_shares_no_words(api, chain):
    hits = api.recall("Why did we choose Kafka?", limit=3)

    assert texts(hits) == ["We chose Kafka", "Orders vanished overnight", "A storm flooded the basement"]
    assert [(step["relation"], step["target"]) for step in hits[2]["path"]] == [
        ("caused_by", chain[1]["id"]),
        ("caused_by", chain[0]["id"]),
    ]


def test_hops_and_filters_bound_the_walk(api, chain):
    def walked(**fields):
        return [hit["text"] for hit in api.recall("Kafka", min_score=0.4, **fields) if hit["text"] != "We chose Kafka"]

    assert walked() == walked(hops=0) == []
    assert walked(hops=1) == ["Orders vanished overnight"]
    assert len(walked(hops=3)) == 2
    assert walked(hops=3, kinds=["episodic"]) == []
    assert api.post("recall", user="a", query="Kafka", hops=4).status_code == 400


def test_the_reader_links_a_decision_to_its_reason(api):
    api.learn("The old queue kept dropping orders. That's why we chose Kafka.", "I like coffee.")

    assert "dropping orders" in api.recall("Why did we pick Kafka?", kinds=["semantic", "episodic"])[1]["text"]


def test_recall_can_start_from_an_alias_and_a_matching_triple(api):
    api.remember("My sister Ines plays chess")
    api.remember("Ines works at Borealis")

    [hit] = [hit for hit in api.recall("Where does my sister work?", hops=1) if "Borealis" in hit["text"]]

    assert hit["score"] >= 0.6


def test_a_bad_connection_stores_nothing(api):
    theirs = api.remember("Private", "b")

    for connection, status in (
        ({"to": theirs["id"], "relation": "led_to"}, 404),
        ({"to": "x", "relation": "likes"}, 400),
    ):
        assert api.post("memories", user="a", text="Mine", connections=[connection]).status_code == status
    assert api.memories() == []


def test_a_learned_memory_is_linked_to_its_relatives_and_shares_their_tags_until_they_are_forgotten(api):
    relative = api.remember("I keep bees in the orchard", tags=["apiary"])

    api.learn("I feed my bees in the orchard every autumn.")

    learned = api.facts()[0]
    assert learned["tags"] == ["apiary"]
    assert api.get(f"memories/{learned['id']}/links").json()["results"] == [
        {"origin": learned["id"], "relation": "related_to", "target": relative["id"]}
    ]
    api.delete(f"memories/{relative['id']}")
    assert tables_holding("apiary") == []


def test_the_nightly_job_merges_entities_and_drops_orphans(api):
    for text in (
        "I work at Alder Systems",
        "My brother works at Alder",
        "I met Sam Reed",
        "I met Sam Ito",
        "I met Sam",
    ):
        api.remember(text)
    with all_tenants("sweep"):
        Entity.objects.create(tenant=api.tenant, collection=Collection.objects.get(), name="Orphan", key="orphan")

    done = tidy_up()

    assert (done["merged entities"], done["dropped entities"]) == (1, 1)
    assert entities(api)["Alder Systems"]["aliases"] == ["Alder"]


def test_the_nightly_job_merges_duplicates_that_a_model_let_through_and_heeds_an_undo(api, parrot):
    api.learn("I'm allergic to penicillin")
    api.learn("I have a penicillin allergy")

    assert tidy_up()["merged memories"] == 1
    assert [len(fact["sources"]) for fact in api.facts()] == [2]

    api.ok(f"runs/{api.get('runs', user='a').json()['results'][0]['id']}/undo")
    assert tidy_up()["merged memories"] == 0
    assert len(api.facts()) == 2
