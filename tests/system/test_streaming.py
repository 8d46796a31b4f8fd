"""Server-sent events through the real server."""

import itertools
import json
import threading
import time
from contextlib import contextmanager

import httpx2
import psycopg
import pytest

from benchmarks.installation import Installation, eventually
from benchmarks.stub import Raw, Stream, Stub, calls
from config.postgres.address import socket_folder
from tests.homes import prepared


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    stub = Stub()
    with Installation(prepared(tmp_path_factory.mktemp("home"))) as installation:
        installation.create_key()
        installation.start(
            OPENAI_BASE_URL=stub.url,
            RECALLERY_CHAT_MODEL="scripted",
            RECALLERY_DATABASE_POOL_SIZE="2",
            RECALLERY_EXTRACTOR="rules",
        )
        yield installation, stub
    stub.close()


@contextmanager
def events(installation, **body):
    headers = {"Authorization": f"Bearer {installation.key}", "Accept": "text/event-stream"}
    with (
        httpx2.Client(trust_env=False, timeout=60) as client,
        client.stream(
            "POST", f"{installation.url}/api/v1/chat", json=body | {"stream": True}, headers=headers
        ) as response,
    ):
        assert response.headers["content-type"] == "text/event-stream"
        lines = (line.partition(": ")[2] for line in response.iter_lines() if line and not line.startswith(":"))
        yield ((name, json.loads(next(lines))) for name in lines)


def messages(installation, user):
    return json.loads(installation.request("GET", f"/api/v1/messages?user={user}&session=s")[1])["results"]


def test_each_token_arrives_before_the_next_is_written(served):
    installation, stub = served
    received = threading.Semaphore(0)

    def pieces():
        for piece in ("Hello", " there", "\n\n🐝"):
            yield piece
            assert received.acquire(timeout=30)

    stub.chat = Stream(pieces())
    seen = []
    with events(installation, user="a", message="Hi") as stream:
        for name, data in stream:
            seen.append(data.get("text", name))
            if name == "token":
                received.release()

    assert seen == ["start", "Hello", " there", "\n\n🐝", "done"]
    assert (data["reply"], data["usage"]["completion_tokens"]) == ("Hello there\n\n🐝", 30)


def test_a_call_that_arrives_in_pieces_is_carried_out(served):
    installation, stub = served
    opening = {"index": 0, "id": "c1", "function": {"name": "store_memory", "arguments": '{"text": "Keeps'}}
    rest = {"index": 0, "function": {"arguments": ' bees"}'}}
    stub.chat = [
        Stream(["One moment.", {"tool_calls": [opening]}, {"tool_calls": [rest]}], "tool_calls"),
        calls(content="Done."),
    ]

    with events(installation, user="b", message="I keep bees") as stream:
        seen = list(stream)

    assert ("tool", {"name": "store_memory", "ok": True}) in seen
    assert "".join(data.get("text", "") for _, data in seen) == seen[-1][1]["reply"] == "One moment.\n\nDone."


@pytest.mark.parametrize(("user", "failure"), [("c", Stream(["Half a"], finish=None)), ("d", Raw({}, 402))])
def test_a_providers_failure_is_told_and_can_be_retried(served, user, failure):
    installation, stub = served
    stub.chat = [failure, "Whole."]
    request = {"user": user, "session": "s", "message": "I keep bees"}

    with events(installation, **request) as stream:
        *_, (name, data) = stream

    assert (name, data["error"]["code"]) == ("error", "provider_error")
    assert [message["error"] for message in messages(installation, user)] == [data["error"]["message"]]
    installation.post("chat", **request | data["error"]["retry"])
    assert [(said["content"], said["error"]) for said in messages(installation, user)] == [
        ("I keep bees", ""),
        ("Whole.", ""),
    ]


def test_dropped_streams_stop_the_model_and_hold_no_connection(served):
    installation, stub = served
    stub.chat = lambda request: Stream(time.sleep(0.02) or "more " for _ in itertools.count())
    users = ["e", "f", "g"]  # more than the pool has connections

    for user in users:
        with events(installation, user=user, session="s", message="Go on") as stream:
            assert [next(stream)[0], next(stream)[0]] == ["start", "token"]

    assert stub.hung_up.wait(30)
    eventually(lambda: all("dropped" in messages(installation, user)[0]["error"] for user in users))
    with psycopg.connect(host=str(socket_folder(installation.home)), user="postgres", autocommit=True) as server:
        eventually(
            lambda: not server.execute("SELECT FROM pg_stat_activity WHERE state = 'idle in transaction'").rowcount
        )
    stub.chat = "Done."
    installation.post("chat", user="e", session="s", message="Go on")
    assert [message["content"] for message in messages(installation, "e")] == ["Go on", "Done."]
