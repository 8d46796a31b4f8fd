"""The built-in reader learns as people talk, in one run that the session's end takes over."""

from agents.scope import tenant_scope
from memory.consolidation import worker
from memory.models import UNFINISHED, ConsolidationRun
from tests.support import texts, verdicts


def work(api):
    with tenant_scope(api.tenant.pk):
        waiting = list(ConsolidationRun.objects.filter(status__in=UNFINISHED).values_list("pk", flat=True))
    for key in waiting:
        worker.execute(api.tenant.pk, key)


def runs(api):
    return api.get("runs", user="a").json()["results"]


def test_a_correction_takes_effect_before_the_session_ends(api):
    for text in ("I live in Porto.", "sorry no, I moved to Graz last month"):
        api.say(text)
        work(api)

    assert ["Graz" in text for text in texts(api.facts())] == [True]
    assert [(run["trigger"], run["status"]) for run in runs(api)] == [("live", "succeeded")]


def test_the_run_of_a_sessions_end_has_all_that_was_learned_from_it(api):
    api.say("I live in Porto.")
    work(api)
    api.say("I keep bees.")

    run = api.get(f"runs/{api.end()['id']}").json()
    api.ok(f"runs/{run['id']}/undo")

    assert (run["trigger"], verdicts(run), len(runs(api))) == ("session_end", ["add", "add"], 1)
    assert api.facts() == []


def test_what_was_undone_is_not_read_again(api):
    api.say("I live in Porto.")
    work(api)
    api.ok(f"runs/{runs(api)[0]['id']}/undo")

    api.say("I keep bees.")
    api.end()

    assert texts(api.facts()) == ["I keep bees."]


def test_a_message_that_comes_while_it_works_is_read_next(api, monkeypatch):
    api.say("I live in Porto.")
    learn, more = worker.learn, ["I keep bees."]
    monkeypatch.setattr(worker, "learn", lambda *given: (more and api.say(more.pop()), learn(*given))[1])

    work(api), work(api)

    assert texts(api.facts()) == ["I keep bees.", "I live in Porto."]


def test_an_export_does_not_have_it_learned_twice(api):
    api.say("I live in Porto.")
    work(api)

    api.load(api.export(), user="copy")

    assert verdicts(api.get(f"runs/{api.end(user='copy')['id']}").json()) == []
    assert texts(api.facts("copy")) == ["I live in Porto."]


def test_a_model_is_not_called_for_each_message(api, model):
    api.say("I live in Porto.")
    work(api)

    assert (runs(api), model.requests) == ([], [])
