"""Names, dates, lists, warnings and spaces on the chat page."""

import html
import re

import pytest

from benchmarks.stub import Raw
from chat.pages import history
from memory.pages import paging
from tests.support import run_jobs, tables_holding


def said_in(api, me, **query):
    found = api.get("messages", user=me, session="s", **query).json().get("results", [])
    return [message["content"] for message in found if message["role"] == "user"]


@pytest.fixture
def shop(api, me):
    api.ok("spaces", name="shop", members=[me, "ben"])
    api.say("Shared words", user=me, space="shop")


def test_every_chat_is_reached_by_paging(api, client, me, monkeypatch):
    monkeypatch.setattr(history, "IN_THE_MENU", 1)
    monkeypatch.setattr(paging, "SIZE", 2)
    for name in "abc":
        api.say(f"Chat {name}", user=me, session=name)

    assert "All chats" in client.get("/").text
    pages = [client.get("/chats/", {"page": number}) for number in (1, 2)]
    assert [re.findall(r"Chat (\w)<", page.text) for page in pages] == [["c", "b"], ["a"]]


def test_all_that_a_chat_taught_is_announced_by_the_poll(api, client, me):
    facts = """I live in Porto. I work as a nurse. I am allergic to kiwis. My dog is called Biscuit. I drive a Fiat.
        I speak Welsh. I play the cello. My sister is a pilot. I was born in 1988. I hate olives. I keep bees."""
    api.say(*(f"{fact.strip()}." for fact in facts.split(".")[:-1]), user=me)
    poll = html.unescape(re.search(r'id="learning" hx-get="([^"]+)', client.get("/chat/s/").text)[1])
    assert client.get(poll).status_code == 204

    run_jobs()

    assert client.get(poll).text.count("Learned:") == len(api.facts(me)) > 8


def test_failures_and_cut_replies_stay_marked_after_the_chat_ends(client, me, model):
    cut = {"choices": [{"message": {"role": "assistant", "content": "Once upon"}, "finish_reason": "length"}]}
    model.chat = [Raw({}, 401), Raw(cut, 200), Raw({}, 401)]
    for text in ("One", "Two", "Three"):
        client.post("/", {"message": text, "session": "s"})
    model.chat = Raw({}, 401)

    page = client.post("/chats/end/s/", follow=True).text

    assert (page.count("Check the API key."), "token limit" in page, "Try again" in page) == (2, True, True)
    assert re.search(r'class="notice warning"[^>]*>Learning from this chat has not finished', page)


def test_with_a_model_learning_can_be_asked_for_without_ending_the_chat(api, client, me, model):
    api.say("I keep bees.", user=me)
    assert "Learn now" in client.get("/chat/s/").text
    api.patch("agents/default", extractor="rules")

    page = client.post("/chats/end/s/", {"go_on": "1"}, follow=True)

    assert ("Learned:" in page.text, "Learn now" in page.text, page.context["session"].ended_at) == (True, False, None)


def test_a_chat_in_a_space_says_so_and_goes_on_there(api, client, me, shop):
    assert "In shop" in client.get("/chat/s/").text
    assert "/chat/s/?space=shop" in client.get("/").text

    assert client.post("/chat/s/", {"message": "More"}).url.startswith("/chat/s/?space=shop")

    assert said_in(api, me, space="shop") == ["Shared words", "More"]
    assert api.get("sessions", user=me).json()["results"] == []


def test_two_chats_with_one_id_are_kept_apart(api, client, me, shop):
    client.post("/", {"message": "Private words", "session": "s", "space": ""})
    client.post("/chats/rename/s/", {"title": "Quokka", "space": "shop"})
    client.post("/chats/end/s/", {"space": "shop"})
    own, shared = client.get("/chat/s/").context, client.get("/chat/s/?space=shop").context

    assert (own["title"], own["space"], own["session"].ended_at) == ("Private words", "", None)
    assert (shared["title"], shared["space"], bool(shared["session"].ended_at)) == ("Quokka", "shop", True)

    [excerpt] = [memory for memory in api.memories(me, space="shop") if memory["kind"] == "excerpt"]
    assert "/chat/s/?space=shop" in client.get(f"/memories/{excerpt['id']}/").text

    client.post("/chats/forget/s/", {"space": "", "confirmed": "1"})
    assert (tables_holding("Private words"), said_in(api, me, space="shop")) == ([], ["Shared words"])
    client.post("/", {"message": "From a tab left open", "session": "s", "space": ""})
    assert said_in(api, me, space="shop") == ["Shared words"]


def test_a_leavers_message_is_stored_nowhere(api, client, me, shop):
    api.patch("spaces/shop", remove=[me])

    sent = client.post("/", {"message": "Wombat", "session": "s", "space": "shop"}, HTTP_ACCEPT="text/event-stream")

    assert (sent.status_code, tables_holding("wombat")) == (404, [])
    assert "no longer in this chat" in sent.json()["error"]["message"]
    assert client.get("/chat/s/?space=shop").status_code == 404


def test_another_members_chat_is_not_shown(api, client, me, shop):
    api.say("Wombat", user="ben", session="bens", space="shop")

    assert client.get("/chat/bens/?space=shop").status_code == 404
    assert "Wombat" not in client.get("/chats/").text
