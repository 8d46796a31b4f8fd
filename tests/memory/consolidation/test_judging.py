"""What ends a fact and what does not, in conversation and in direct writes alike."""

from itertools import permutations

import pytest

from memory.consolidation.builtin import judge
from memory.reader.relations import Chances
from tests.support import at_once, texts

BOTH_STAY = [
    ("I take insulin", "I lost my insulin pen"),
    ("I use an inhaler every day", "I left my inhaler on the train"),
    ("My name is Hanna", "Call me tomorrow."),
    ("My name is Hanna", "I go by bus"),
    ("My name is Hanna", "Called the plumber, done."),
    ("I live in Bergen", "I live in a small flat"),
    ("I have a dog called Rex", "I left my dog at home"),
    ("In repo web, the default branch is main", "In repo api, the default branch is master"),
    ("My order number is A-1001", "My order number is B-2002"),
    ("I take insulin every morning", "I switched to Firefox"),
    ("I walked 4,200 steps today", "I walked 9,100 steps today"),
    ("I live in Bergen", "Ich wohne jetzt in Graz"),
]
THE_FIRST_ENDS = [
    ("we're in Bristol, been here 6 yrs", "actually I moved to Leeds"),
    ("I live in Bergen.", "Just wrapped up the move to Lyon."),
    ("I drive a Ford Fiesta.", "I got a new car, a Tesla Model 3."),
    ("I drive a Ford Fiesta.", "I sold my Ford Fiesta."),
    ("We use pnpm, never npm.", "We use npm, never pnpm."),
    ("I'm allergic to sesame.", "The sesame allergy is my cousin's, not mine."),
    ("my sister is pregnant", "my sister had her baby last night"),
    ("I need to return the library books.", "Took the library books back this morning."),
]


def tell(api, text, month, user="a"):
    return api.learn({"content": text, "at": f"2025-{month:02}-01T12:00:00Z"}, user=user)


def ended(api, user="a"):
    return " ".join(texts(api.facts(user, status="superseded"))).lower()


def doubts(api, user="a"):
    found = api.get("doubts", user=user).json()["results"]
    return [(doubt["memory"]["text"], doubt["later"]["text"]) for doubt in found]


@pytest.fixture
def unsure(monkeypatch):
    """Which pairs leave the networks unsure changes with each training, so this makes them so."""
    compare = judge.compare
    monkeypatch.setattr(
        judge, "compare", lambda *pair, strict: Chances(0.4, ends=0.6) if compare(*pair).ends > 0.5 else Chances()
    )


@pytest.mark.parametrize(("known", "then"), BOTH_STAY)
def test_a_true_fact_is_not_retired(api, known, then):
    tell(api, known, 1), tell(api, then, 2)

    written = [api.remember(text, user="direct") for text in (known, then)]

    assert (ended(api), written[1]["replaced"]) == ("", [])
    assert texts(api.facts("direct")) == [then, known]


@pytest.mark.parametrize(("first", "second"), THE_FIRST_ENDS)
def test_a_change_ends_the_old_fact_in_either_order_of_arrival(api, first, second):
    tell(api, first, 1), tell(api, second, 6)
    tell(api, second, 6, "late"), tell(api, first, 1, "late")

    assert first.lower()[:15] in ended(api)
    assert (ended(api, "late"), texts(api.facts("late"))) == (ended(api), texts(api.facts()))


@pytest.mark.parametrize(("known", "then", "is_ended"), [(*BOTH_STAY[9], False), (*THE_FIRST_ENDS[1], True)])
def test_the_embedder_makes_no_difference(api, use_embedder, known, then, is_ended):
    use_embedder()
    api.remember(known)

    assert texts(api.remember(then)["replaced"]) == [known] * is_ended


def test_a_bare_correction_is_completed_from_the_fact_before_it(api):
    api.learn("I work for Tessel.")
    api.learn("Sorry, make that Quillon.")

    [fact] = texts(api.facts())

    assert ("Quillon" in fact, "work for" in fact, "Tessel" in fact) == (True, True, False)


@pytest.mark.slow
@pytest.mark.parametrize("order", list(permutations([("Leeds", 1), ("Bristol", 4), ("Leeds", 11)])))
def test_a_return_leaves_one_home_at_any_time(api, order):
    for city, month in order:
        tell(api, f"I live in {city}.", month)

    homes = [texts(api.facts(as_of=f"2025-{month:02}-15T00:00:00Z")) for month in (2, 7, 12)]

    assert homes == [["I live in Leeds."], ["I live in Bristol."], ["I live in Leeds."]]


def test_writes_at_the_same_moment_are_compared(api):
    at_once(*(lambda city=city: api.remember(f"I live in {city}") for city in ("Porto", "Graz", "Oslo", "Lyon")))

    assert (len(api.facts()), len(api.facts(status="superseded"))) == (1, 3)


@pytest.mark.parametrize(
    ("known", "fields", "then", "other_fields"),
    [
        ("I work at Acme", {"pinned": True}, "I now work at Birch", {}),
        ("The SLA is 2 hours", {"metadata": {"org": "a"}}, "The SLA is 24 hours", {"metadata": {"org": "b"}}),
        ("I live in Porto and I keep bees.", {}, "I moved to Graz.", {}),
    ],
)
def test_what_must_not_be_replaced_unasked_is_put_in_doubt(api, known, fields, then, other_fields):
    api.remember(known, **fields)

    assert api.remember(then, **other_fields)["replaced"] == []

    assert (texts(api.facts()), doubts(api)) == ([then, known], [(known, then)])


def test_a_write_lists_what_it_replaced_each_time_that_it_is_sent(api):
    old = api.remember("I live in Porto")

    replies = [api.remember("i live in  Graz now!!", id="home") for _ in range(2)]

    assert [[memory["id"] for memory in reply["replaced"]] for reply in replies] == [[old["id"]]] * 2
    assert replies[0]["text"] == "i live in  Graz now!!"


def test_in_doubt_both_stay_and_the_newer_ranks_first(api, unsure):
    api.remember("I live in Porto", importance=0.9)
    api.remember("Just wrapped up the move to Lyon")

    assert texts(api.recall("Where do I live?")) == ["Just wrapped up the move to Lyon", "I live in Porto"]
    assert texts(api.recall("Where do I live?", limit=1)) == ["Just wrapped up the move to Lyon"]


@pytest.mark.parametrize("still_true", [True, False])
def test_the_person_settles_a_doubt_once(api, outsider, unsure, still_true):
    route = f"memories/{api.remember('I live in Porto')['id']}/settle"
    api.remember("I live in Lyon")
    assert (outsider.post(route, still_true=False).status_code, doubts(outsider)) == (404, [])

    settled = api.ok(route, still_true=still_true)

    assert (settled["status"], doubts(api)) == ("active" if still_true else "superseded", [])
    assert api.post(route, still_true=True).status_code == 409


def test_settling_can_be_undone_and_takes_neither_fact(api, unsure):
    old, _ = api.remember("I live in Porto"), api.remember("I live in Lyon")
    api.ok(f"memories/{old['id']}/settle", still_true=False)

    api.ok(f"runs/{api.get('runs', user='a').json()['results'][0]['id']}/undo")

    assert texts(api.facts()) == ["I live in Lyon", "I live in Porto"]


def test_a_doubt_and_a_sort_travel_in_an_export_and_the_doubt_goes_with_a_forgotten_fact(api, unsure):
    api.remember("I live in Porto")
    later = api.remember("I live in Lyon")
    api.load(api.export(), user="copy")

    api.delete(f"memories/{later['id']}")

    assert (doubts(api), doubts(api, "copy")) == ([], [("I live in Porto", "I live in Lyon")])
    assert [fact["sort"] for fact in api.facts("copy")] == ["fact", "fact"]


@pytest.mark.parametrize(
    ("job", "news", "ends"),
    [
        ("I work at Tesco", "quit tesco lol, started at Aviva", True),
        ("I'm a driver for Ocado.", "got sacked from ocado", True),
        ("I work at Tesco", "my mate quit tesco", False),
        ("I work at Tesco", "quit smoking lol", False),
        ("I work at Coffee Republic", "quit coffee lol", False),
        ("I work at Coffee Republic", "Quit coffee republic last week.", True),
        ("I shop at Tesco", "Resigned from Tesco", False),
    ],
)
def test_quitting_an_employer_ends_the_job(api, job, news, ends):
    api.learn(job)
    api.learn(news)

    assert (job in texts(api.facts())) != ends
