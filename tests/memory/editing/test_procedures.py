from functools import partial

import pytest

from tests.support import Api, at_once, tables_holding, texts


def report(api, tools=("search", "pay"), success=True, **fields):
    fields = {"user": None, "task_type": "book_flight", "duration_ms": 100} | fields
    return api.post("tool-runs", tools=list(tools), success=success, **fields)


def offered(api, task, **query):
    return [procedure["tools"] for procedure in api.get("procedures", task=task, **query).json()["results"]]


def test_an_episode_is_a_memory_with_its_details(api):
    episode = {"request": "Book a table", "action": "Phoned Casa Lua", "outcome": "It was full", "success": False}

    answers = [api.post("episodes", user="a", id="e", tools=["phone"], topic="dinner", **episode) for _ in range(2)]

    assert [answer.status_code for answer in answers] == [201, 200]
    [found] = api.recall("What happened with Casa Lua?", metadata={"success": False})
    assert (found["kind"], found["metadata"]["tools"]) == ("episodic", ["phone"])
    assert "Failed: It was full" in found["text"]


def test_concurrent_reports_all_count_and_a_repeated_one_counts_once(api):
    reports = [partial(report, api, success=n < 6, duration_ms=100 * n, id=str(n)) for n in [*range(8), 3, 7]]

    at_once(*reports)

    [found] = api.get("procedures").json()["results"]
    assert (found["sample_size"], found["success_rate"], found["mean_duration_ms"]) == (8, 0.75, 350)


def test_the_best_three_over_sixty_percent_are_offered_for_a_similar_task(api):
    for tool, successes in {"sixty": 3, "perfect": 5, "good": 4}.items():
        for run in range(5):
            report(api, [tool], run < successes)
    report(api, ["oven"], task_type="bake_bread")
    assert offered(api, "I need a plane ticket to Rome") == [["perfect"], ["good"]]

    report(api, ["lucky"])
    report(api, ["luckier"])

    assert len(offered(api, "book_flight")) == 3
    assert offered(api, "Explain photosynthesis") == []
    text = api.ok("context", user="new", query="Please book me a flight to Rome")["text"]
    assert ("perfect (worked 5 of 5" in text, "sixty" in text) == (True, False)


@pytest.mark.parametrize(
    "words",
    [{"task_type": "flight for Ana Silva"}, {"tools": ["mail ana@example.com"]}, {"task_type": "pay_4111111111"}],
)
def test_an_agent_wide_procedure_takes_no_free_text(api, words):
    assert report(api, **words).status_code == 400
    assert report(api, **words, user="a").status_code == 201
    assert api.get("procedures", user="b").json()["results"] == []


def test_a_users_procedures_go_with_them_and_they_cannot_write_for_everyone(api):
    report(api, task_type="feed the quokka", user="a")
    report(api, id="quokka-1")
    assert report(Api(user="a")).status_code == 403

    api.ok("erase", user="a")

    assert tables_holding("quokka") == []
    assert texts(api.get("memories", agent_knowledge=True).json()["results"]) == ["book flight: search, then pay"]
