import json

import pytest
from rest_framework.renderers import JSONRenderer

from tests.support import texts

AWKWARD = ["a\x00b", "ok \ud83d"]


@pytest.mark.parametrize("text", AWKWARD, ids=ascii)
def test_unstorable_characters_in_text_are_replaced(api, model, text):
    model.chat = f"{text} 🎉"
    cleaned = text.replace("\x00", "\ufffd").replace("\ud83d", "\ufffd")

    api.say(f"{text} 🎉")
    memory = api.remember(text)

    assert (api.transcript(), memory["text"]) == ([f"{cleaned} 🎉"], cleaned)
    assert api.recall(text)
    assert api.patch(f"memories/{memory['id']}", summary=text).json()["summary"] == cleaned
    assert api.ok("chat", user="a", message=f"Remember that {text}")["reply"] == f"{cleaned} 🎉"


@pytest.mark.parametrize("text", AWKWARD, ids=ascii)
def test_unstorable_characters_anywhere_else_are_refused(api, text):
    message = {"role": "user", "content": "Hello"}
    requests = [
        *(("memories", {"text": "x", field: text}) for field in ("user", "agent", "id", "category", "kind", text)),
        *(("memories", {"text": "x", "metadata": value}) for value in ({text: 1}, {"k": [text]})),
        ("memories", {"text": "x", "tags": [text]}),
        ("messages", {"session": text, "messages": [message]}),
        *(("messages", {"session": "s", "messages": [message | {field: text}]}) for field in ("id", "name", "at")),
        *(("recall", {"query": "x", field: text}) for field in ("user", "agent", "session", "category")),
        ("recall", {"query": "x", "metadata": {"k": text}}),
        *(("chat", {"message": "x", field: text}) for field in ("user", "session", "id")),
        ("forget", {"session": text}),
        ("erase", {"user": text}),
    ]

    for route, body in requests:
        assert api.post(route, **{"user": "a"} | body).status_code == 400, ascii((route, body))
    assert api.post("agents", name="x", system_prompt=text).status_code == 400
    assert api.post("users", id="x", time_zone=text).status_code == 400


@pytest.mark.parametrize("route", ["users/a%00b", "agents/a%00b", "sessions/a%00b?user=a", "memories?user=a%00b"])
def test_nul_in_a_url_is_refused(api, route):
    assert api.get(route).status_code == 400


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"[]",
        b"null",
        b"\xff\xfe",
        b'{"user":"a","text":"x","importance":NaN}',
        b"[" * 100_000,
        b'{"user":"a","text":"x","metadata":{"n":1e999}}',
        b'{"user":"a","text":"x","expires_at":"0001-01-01T00:00+14:00"}',
    ],
    ids=lambda body: ascii(body[-20:]),
)
def test_a_malformed_body_gets_the_usual_error(api, body):
    response = api.request("POST", "memories", body)

    assert response.status_code == 400
    assert response.json()["error"].keys() == {"code", "message", "fields"}


def nested(levels):
    return {"k": nested(levels - 1)} if levels else 1


@pytest.mark.parametrize(
    ("route", "body", "limit"),
    [
        ("memories", {"text": "x" * 10_001}, "10,000"),
        ("memories", {"text": "x", "id": "x" * 256}, "255"),
        ("memories", {"text": "x", "metadata": {"k": "x" * 16_384}}, "16,384"),
        ("memories", {"text": "x", "metadata": nested(32)}, "32"),
        ("recall", {"query": "x" * 8_001}, "8,000"),
        ("recall", {"query": "x", "limit": 201}, "200"),
        ("messages", {"session": "s", "messages": [{"role": "user", "content": "x"}] * 1_001}, "1,000"),
        ("messages", {"session": "s", "messages": [{"role": "user", "content": "x" * 200_001}]}, "200,000"),
        ("chat", {"message": "Remember that " + "x" * 10_001}, "10,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_limit_is_named_and_nothing_is_stored(api, route, body, limit):
    response = api.post(route, user="a", **body)

    assert response.status_code == 400
    assert f"limit of {limit}" in response.json()["error"]["message"]
    assert api.get("users").json()["results"] == []


def test_what_is_just_within_the_limits_is_stored(api):
    wide = "".join(chr(0x20000 + number * 7) for number in range(255))

    api.remember("x" * 10_000, wide, id=wide, metadata=nested(31))
    api.say({"content": "Hello", "id": wide}, user=wide, session=wide)

    assert len(api.recall("x" * 8_000, wide, limit=200)) == 2


def test_sql_and_format_characters_are_only_text(api):
    text = "100% {eligible} %(vector)s '; DROP TABLE x; -- \\"
    api.say({"content": text, "name": text}, user=text, session=text)

    assert texts(api.recall(text, text, session=text)) == [text]


def test_an_unknown_route_answers_in_json(api):
    assert api.get("nothing-here").json()["error"]["code"] == "not_found"


def test_times_and_odd_values_are_written_as_djangos_own_renderer_writes_them(api):
    odd = {"huge": 10**30, "tiny": 1e-7, "text": "\u2028 </script> \U0001f600", "none": None}
    stored = api.remember("Likes tea", metadata=odd, occurred_at="2026-03-01T10:00:00.120+02:00")
    response = api.get(f"memories/{stored['id']}")

    assert response.json() == json.loads(JSONRenderer().render(response.data))
    assert (response.json()["metadata"], response.json()["occurred_at"]) == (odd, "2026-03-01T08:00:00.120000Z")
