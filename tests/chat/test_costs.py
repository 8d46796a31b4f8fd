"""The work that a turn takes, in queries and embeddings. benchmarks/turn.py times it."""

import threading
from concurrent.futures import Future, wait
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.db import connection
from django.test import Client
from psycopg import ClientCursor

from agents.errors import DiskFull
from agents.providers import calibration, language
from agents.providers.embeddings import LocalEmbedder
from agents.scope import all_tenants
from benchmarks.stub import Raw
from chat import turn
from memory.consolidation import runs, worker
from memory.models import ConsolidationRun
from memory.recall import pipeline
from tests.support import run_jobs, texts

QUESTION = "Where does my sister live?"


@pytest.fixture
def embedded(monkeypatch):
    seen, embed = [], LocalEmbedder.embed
    monkeypatch.setattr(LocalEmbedder, "embed", lambda self, texts: seen.extend(texts) or embed(self, texts))
    return seen


@pytest.fixture
def known(api):
    api.learn("I'm allergic to peanuts.", "My sister lives in Ghent, near the station, with her two dogs.")
    api.recall("dogs")  # the first read in an hour takes one more query
    return api


@pytest.fixture
def queries():
    """Without those that only name a transaction's tenant."""
    seen = []

    def note(execute, sql, *rest):
        seen.extend([sql] * (not sql.startswith("SELECT set_config")))
        return execute(sql, *rest)

    with connection.execute_wrapper(note):
        yield seen


@pytest.mark.parametrize(("route", "most"), [("recall", 6), ("context", 14)])
def test_a_read_embeds_once(known, embedded, queries, route, most):
    assert "Ghent" in str(known.ok(route, user="a", query=QUESTION))
    assert embedded == [QUESTION]
    assert len(queries) <= most


def test_a_context_counts_one_use_of_what_was_recalled(known):
    before = {memory["id"]: memory["access_count"] for memory in known.memories()}
    given = known.ok("context", user="a", query=QUESTION)["memories"]

    added = {memory["id"]: memory["access_count"] - before[memory["id"]] for memory in known.memories()}
    recalled = {memory["id"] for memory in given if memory["score"]}
    assert 0 < len(recalled) < len(given)
    assert added == {key: int(key in recalled) for key in before}


def test_a_context_waits_for_its_embedding_outside_a_transaction(known, monkeypatch):
    asked, was_in_transaction = threading.Event(), []
    embed, result = LocalEmbedder.embed, Future.result

    def note_and_wait(future):
        was_in_transaction.append(connection.in_atomic_block)
        asked.set()
        return result(future)

    monkeypatch.setattr(LocalEmbedder, "embed", lambda self, texts: asked.wait(10) and embed(self, texts))
    monkeypatch.setattr(Future, "result", note_and_wait)

    assert "Ghent" in known.ok("context", user="a", query=QUESTION)["text"]
    assert was_in_transaction == [False]


def test_a_context_calibrates_its_embedder_outside_a_transaction(known, monkeypatch):
    monkeypatch.setattr(calibration, "DEFAULT_MODEL", "another")
    monkeypatch.setattr(calibration, "_scales", {})
    start = pipeline.start_embedding
    monkeypatch.setattr(pipeline, "start_embedding", lambda work: wait([start(work)]).done.pop())

    assert "Ghent" in known.ok("context", user="a", query=QUESTION)["text"]
    assert calibration._scales


def test_a_message_is_stored_and_read_by_prepared_statements_alone(known):
    known.say("Good morning")
    run_jobs()
    unprepared = []

    def note(execute, sql, parameters, many, context):
        unprepared.extend([sql] * isinstance(context["cursor"].cursor, ClientCursor))
        return execute(sql, parameters, many, context)

    with connection.execute_wrapper(note):
        known.say("Lovely, thanks")
        with all_tenants("sweep"):
            run = ConsolidationRun.objects.get(status="queued")
        unprepared.pop()  # the line above
        worker.execute(run.tenant_id, run.pk)

    assert unprepared == []
    assert known.get(f"runs/{run.uuid}").json()["status"] == "succeeded"


def test_a_chat_embeds_its_message_once(known, embedded):
    assert "Ghent" in known.ok("chat", user="a", message=QUESTION)["reply"]
    assert embedded == [QUESTION]

    known.recall(QUESTION)
    assert embedded == [QUESTION] * 2  # nothing outlives its request


def test_a_chat_leaves_a_backlog_to_the_worker(api, monkeypatch):
    monkeypatch.setattr(runs, "A_MOMENT", timedelta(seconds=0.1))
    api.say(*(f"I keep {pets}." for pets in ("bees", "hens", "goats", "ducks", "newts")))

    api.ok("chat", user="a", session="s", message="My sister lives in Ghent.")

    assert api.facts() == []
    run_jobs()
    assert "My sister lives in Ghent." in texts(api.facts())


def proxy(api, *said):
    messages = [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(said)]
    body, headers = {"model": "default", "user": "a", "messages": messages}, {"Authorization": f"Bearer {api.key}"}
    return Client().post("/openai/v1/chat/completions", body, "application/json", headers=headers)


def test_a_proxied_message_is_sent_first_and_stored_before_its_reply(known, model, embedded, queries):
    proxy(known, "Good morning")
    post, before_sending = language.post, []

    def note_and_post(*args, **options):
        before_sending.extend(queries)
        return post(*args, **options)

    embedded.clear()
    queries.clear()
    with patch.object(language, "post", note_and_post):
        assert proxy(known, "Good morning", "Noted.", QUESTION).status_code == 200
    assert len(before_sending) <= 26 and not any(sql.startswith("INSERT") for sql in before_sending)
    assert len(queries) <= 71
    assert embedded == [QUESTION, "Noted."]
    assert "Ghent" in model.requests[-1]["messages"][-1]["content"]
    assert QUESTION in texts(known.memories())


@pytest.mark.parametrize("failure", ["refuses", "is unreachable"])
def test_the_message_is_stored_though_the_provider_fails(known, model, settings, failure):
    model.chat = Raw({"error": {"message": "no"}}, 500)
    if failure == "is unreachable":
        model.close()
    assert proxy(known, QUESTION).status_code >= 500
    assert QUESTION in texts(known.memories())


def test_no_reply_is_passed_on_for_a_message_that_could_not_be_stored(known, model, monkeypatch):
    def fail(*args, **fields):
        raise DiskFull

    monkeypatch.setattr(turn, "record_messages", fail)
    assert proxy(known, QUESTION).status_code == 507
