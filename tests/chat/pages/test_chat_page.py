import pytest

from benchmarks.stub import Raw
from chat.pages.markdown import as_html
from tests.support import tables_holding, texts


def test_one_member_cannot_see_anothers_conversation(member, client):
    client.force_login(member("ana"))
    page = client.post("/", {"message": "My locker code is plum-4471"}, follow=True)
    assert b"plum-4471" in page.content

    client.force_login(member("bo"))

    assert client.get(page.redirect_chain[0][0]).status_code == 404
    assert b"plum" not in client.post("/", {"message": "What is my locker code?"}, follow=True).content


def test_a_failed_reply_says_why_and_can_be_sent_again(member, client, model, api):
    account = member("ana")
    client.force_login(account)
    model.chat = [Raw({}, 401), "Lovely."]
    form = {"message": "I keep bees", "session": "s", "id": "form"}

    assert b"HTTP 401. Check the API key." in client.post("/", form, follow=True).content
    client.post("/", form)

    assert api.transcript(f"account:{account.pk}") == ["I keep bees", "Lovely."]


@pytest.mark.parametrize(
    "text",
    [
        "![a](https://example.invalid/a.png)",
        "<img src=x onerror=alert(1)>",
        "[a](javascript:alert(1))",
        "|a|\n|:-:|\n|b|",
    ],
)
def test_a_reply_loads_and_runs_nothing(text):
    assert not any(part in as_html(text) for part in ("<img", 'href="java', "style="))
    assert as_html("**a**") == "<p><strong>a</strong></p>\n"


def test_a_message_can_be_remembered_and_forgotten_after_a_preview(api, client, me):
    api.say({"content": "My word is quokka.", "id": "m"}, "I keep bees.", user=me)
    client.post("/chats/remember/s/", {"message": "m"})
    assert texts(api.facts(me)) == ["My word is quokka."]

    assert b"quokka" in client.post("/chats/forget/s/", {"message": "m"}).content
    assert api.facts(me)
    client.post("/chats/forget/s/", {"message": "m", "confirmed": "1"})

    assert (tables_holding("quokka"), api.transcript(me)) == ([], ["[forgotten]", "I keep bees."])


def test_chats_are_searched_and_kept_apart_by_agent(api, client, me):
    api.ok("agents", name="coach")
    api.say("About bees", user=me, session="one")
    api.say("About chess", user=me, session="two")
    client.post("/?agent=coach", {"message": "About running"})

    def titles(**query):
        return [session.title for session in client.get("/", query).context["sessions"]]

    assert (titles(), titles(find="BEES"), titles(agent="coach")) == (
        ["About chess", "About bees"],
        ["About bees"],
        ["About running"],
    )


def test_an_incognito_chat_is_deleted_when_it_ends(client, me):
    client.post("/", {"message": "My word is quokka", "session": "s", "incognito": "1"})
    assert tables_holding("quokka") == ["memory_message"]

    client.post("/chats/end/s/")

    assert tables_holding("quokka") == []


def test_what_was_forgotten_is_shown_once_and_not_stored(api, client, me):
    api.ok("memories", user=me, text="My favourite animal is the quokka.")

    page = client.post("/", {"message": "Forget that my favourite animal is the quokka"})

    assert "- My favourite animal is the quokka." in page.text
    assert tables_holding("quokka") == []
