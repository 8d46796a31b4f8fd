import threading
from contextlib import contextmanager

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from agents.base import breaker
from memory import tasks
from tests.support import as_superuser, texts

SAID = [{"role": "user", "content": "I keep bees."}]


@contextmanager
def failing_writes(state):
    with as_superuser() as server:
        server.execute(
            f"""CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE SQLSTATE '{state}'; END $$;
                CREATE TRIGGER fail BEFORE INSERT ON memory_memory EXECUTE FUNCTION fail()"""
        )
        try:
            yield
        finally:
            server.execute("DROP FUNCTION fail CASCADE")


@pytest.mark.parametrize(
    ("state", "status", "words"),
    [("53100", 507, "disk is full"), ("57P01", 503, "unavailable"), ("25006", 503, "unavailable")],
)
def test_every_surface_names_the_outage_and_stores_nothing(api, tmp_path, state, status, words):
    api.remember("Likes tea")
    portal = api.ok("portal-links", user=api.ok("users", id="new")["id"])["url"].replace("/about/", "/memories/")
    client = Client(headers={"Authorization": f"Bearer {api.key}"}, raise_request_exception=False)
    (file := tmp_path / "list.md").write_text("- Keeps bees")
    requests = {
        "/api/v1/messages": {"user": "a", "session": "s", "messages": SAID},
        "/openai/v1/chat/completions": {"model": "default", "user": "a", "messages": SAID},
        "/mem0/v3/memories/add/": {"user_id": "a", "messages": SAID, "infer": False},
    }

    with failing_writes(state):
        answers = [client.post(path, body, "application/json") for path, body in requests.items()]
        answers.append(client.post(portal, {"text": "Keeps bees"}))
        with pytest.raises(CommandError, match=words):
            call_command("import_history", file, tenant="acme", user="a")

    assert [(answer.status_code, words in answer.text) for answer in answers] == [(status, True)] * 4
    assert texts(api.memories()) == ["Likes tea"]


def test_a_hanging_embedder_is_waited_for_once_and_the_vectors_come_later(api, use_embedder, settings, monkeypatch):
    stub, release = use_embedder(), threading.Event()
    working, stub.embeddings = stub.embeddings, lambda request: release.wait(60) and working(request)
    settings.EMBEDDING_WAIT = 0.2
    monkeypatch.setattr(breaker, "REST_SECONDS", 600)

    api.say("I keep bees.")
    recalled = api.ok("recall", user="a", query="bees")

    assert (texts(recalled["results"]), len(stub.requests)) == (["I keep bees."], 1)
    assert "keyword only" in recalled["degraded"][0]

    release.set()
    settings.EMBEDDING_WAIT = 30
    monkeypatch.setattr(breaker, "REST_SECONDS", 0)
    tasks.sweep()
    recalled = api.ok("recall", user="a", query="bees")
    assert (recalled["degraded"], stub.requests[1]["input"]) == ([], ["I keep bees."])


def test_requests_are_still_limited_while_the_cache_is_down(api, cache_server, settings):
    settings.MAX_REQUESTS_PER_MINUTE = 2
    cache_server.kill()

    assert {api.get("agents").status_code for _ in range(5)} == {200, 429}


def test_a_portal_link_has_a_limit_of_its_own(api, client, settings):
    api.remember("Likes tea")
    portal = api.ok("portal-links", user="a")["url"]
    settings.MAX_REQUESTS_PER_MINUTE = 3

    refused = [page for page in (client.get(portal) for _ in range(7)) if page.status_code == 429]

    assert "too much at once. Try again in" in refused[0].text
    assert api.get("agents").status_code == 200
