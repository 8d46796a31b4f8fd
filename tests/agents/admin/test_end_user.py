import html
import json
import re

from asgiref.sync import async_to_sync
from django.contrib.admin.models import LogEntry

from agents.models import EndUser
from memory.admin import content
from memory.models import ConsolidationRun, Decision, Session
from tests.agents.admin.test_admin import address, first
from tests.support import texts


def link(page, words):
    return html.unescape(re.search(rf'<a [^>]*href="([^"]+)"[^>]*>{words}<', page.text)[1])


def test_a_search_covers_every_part_of_one_users_page_and_nobody_elses(api, operator):
    api.learn("I live in Porto.", "I keep bees.")
    api.learn("I keep bees and a quokka.", user="b")
    api.ok("sessions", user="a", session="hidden", incognito=True)
    api.say("I keep bees and a wombat.", session="hidden")
    theirs = address(EndUser, "change", first(EndUser, api.tenant).pk)

    page = operator.get(theirs, {"q": "BEES"})

    assert [len(page.context[part]) for part in ("memories", "conversations", "decisions")] == [1, 1, 1]
    assert not re.search("quokka|wombat", page.text)
    assert [memory.text for memory in page.context["memories"]] == ["I keep bees."]
    assert "I live in Porto." in dict(operator.get(theirs).context["profile"])["Home"][0]
    assert operator.get(theirs, {"q": "\0", "memories": "x", "decisions": "9" * 30, "agent": "none"}).status_code == 200


def test_one_decision_is_undone_after_a_question_and_the_rest_of_its_run_stands(api, operator):
    api.learn("I live in Porto.")
    api.learn("I moved to Graz.", "I keep bees.")
    theirs = address(EndUser, "change", first(EndUser, api.tenant).pk) + "?q=Graz"

    undo = link(operator.get(theirs), "Undo…")
    assert "“I live in Porto.” is current again" in operator.get(undo).text
    assert "I moved to Graz." in texts(api.facts())

    assert operator.post(undo).url == theirs
    assert sorted(texts(api.facts())) == ["I keep bees.", "I live in Porto."]
    again = operator.post(undo.partition("?")[0] + "?back=//elsewhere.invalid/", follow=True)
    assert again.request["PATH_INFO"].startswith(address(Decision, "changelist"))
    assert [notice.level_tag for notice in again.context["messages"]] == ["success", "warning"]


def test_a_link_to_a_message_opens_its_page_of_the_transcript(api, operator, monkeypatch):
    monkeypatch.setattr(content, "TRANSCRIPT", 2)
    api.learn("Hello.", "Good morning.", "I keep bees.")
    decisions = operator.get(address(Decision, "changelist"), {"q": "bees"}).context["cl"].result_list

    page = operator.get(link(operator.get(address(Decision, "change", decisions[0].pk)), "Message"))

    assert [(said.content, len(decided)) for said, decided in page.context["rows"]] == [("I keep bees.", 1)]
    assert "Hello." in operator.get(address(Session, "change", first(Session, api.tenant).pk), {"at": "²"}).text


def test_undoing_runs_from_the_list_asks_first(api, operator):
    api.learn("I keep bees.")
    listed = address(ConsolidationRun, "changelist")
    chosen = {"action": "undo", "_selected_action": first(Decision, api.tenant).run_id}

    assert "“I keep bees.” is archived" in operator.post(listed, chosen).text
    assert len(api.facts()) == 1
    operator.post(listed, chosen | {"post": "yes"})

    assert api.facts() == []


def test_a_user_is_exported_and_the_history_says_so(api, operator):
    api.remember("Likes tea")
    export = f"/admin/agents/enduser/{first(EndUser, api.tenant).pk}/export/"

    async def read(response):
        return b"".join([block async for block in response.streaming_content])

    exported = json.loads(async_to_sync(read)(operator.post(export, {"format": "json"})))

    assert texts(exported["memories"]) == ["Likes tea"]
    assert operator.post(export, {"format": "exe"}).status_code == 302
    assert [entry.change_message for entry in LogEntry.objects.all()] == ["Exported as json."]
