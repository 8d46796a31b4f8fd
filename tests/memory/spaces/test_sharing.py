import json
from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client
from django.urls import reverse

from agents.models import SpaceMember
from agents.scope import all_tenants
from memory.models import Session
from tests.support import at_once, texts


def current(api, user="ana", space="shop"):
    return sorted(texts(api.facts(user, space=space)))


def test_each_result_names_its_space_and_author(team):
    team.remember("Ana deploys her blog on Sundays", "ana")
    team.remember("We deploy on Tuesdays", "ben", space="shop")
    team.remember("The lab deploys by hand", "cleo", space="lab")
    team.remember("Deploys need two approvals", None, space="shop")

    def found(**fields):
        return {(hit["space"], hit["author"]) for hit in team.recall("deploy", "ana", **fields)}

    own, shop = {(None, None)}, {("shop", "ben"), ("shop", None)}
    assert found() == own | shop | {("lab", "cleo")}
    assert found(spaces=["shop"]) == shop
    assert found(spaces=["shop", None]) == found(space="shop") == own | shop
    assert found(spaces=[]) == own
    assert {hit["space"] for hit in team.recall("deploy approvals", "cleo")} == {"lab"}
    assert team.get("memories", agent_knowledge=True).json()["results"] == []


def test_the_prompt_the_profile_the_agenda_and_answers_cover_spaces(team):
    team.learn(
        "Our warehouse is in Ghent.", "We need to renew the TLS certificate by Friday.", user="ben", space="shop"
    )
    assert (
        "- [in shop] ben (not the user): Our warehouse is in Ghent." in team.get("profile", user="ana").json()["text"]
    )
    assert "Ghent" in team.ok("context", user="ana", query="Where is the warehouse?")["text"]
    answer = team.ok("answer", user="ana", query="Where is our warehouse?")
    assert "Ghent" in answer["answer"] and answer["memories"][0]["space"] == "shop"
    assert [task["space"] for task in team.get("agenda", user="ana").json()["tasks"]] == ["shop"]
    assert team.get("agenda", user="ana", spaces="lab").json()["tasks"] == []
    assert team.get("profile", user="ana", spaces="").json()["text"] == ""


def test_a_fact_replaces_another_members_and_only_in_its_space(team):
    for space in (None, "lab", "shop"):
        team.remember("We deploy on Tuesdays", "ana", space=space)
    added = team.remember("We deploy on Thursdays now", "ben", space="shop")
    assert [(old["space"], old["author"]) for old in added["replaced"]] == [("shop", "ana")]
    assert current(team) == ["We deploy on Thursdays now"]
    assert current(team, space="lab") == texts(team.facts("ana", spaces="")) == ["We deploy on Tuesdays"]

    [decision] = team.get(f"memories/{added['id']}/history").json()["decisions"]
    team.ok(f"decisions/{decision['id']}/undo")
    assert current(team) == ["We deploy on Tuesdays"]


@pytest.mark.parametrize(
    ("anas", "bens"),
    [
        ("I live in Leeds.", "I moved to York."),
        ("Lives in Leeds", "Lives in York now"),
        ("User lives in Leeds", "User lives in York"),
    ],
)
def test_a_members_i_stays_theirs(team, anas, bens):
    team.remember(anas, "ana", space="shop")
    team.remember(bens, "ben", space="shop")
    assert len(current(team)) == 2
    assert "Leeds" not in team.ok("answer", user="ben", query="Where do I live?")["answer"]
    assert "Leeds" not in team.ok("context", user="ben", query="Where do I live?")["text"]
    assert f"ana (not the user): {anas}" in team.ok("context", user="ben", query="Where does Ana live?")["text"]


def test_allergies_instructions_and_tasks_are_not_handed_to_other_members(team):
    said = [
        "I'm allergic to peanuts.",
        "Always answer in French.",
        "I need to call my dentist.",
        "I spent $12 on lunch today.",
    ]
    team.learn(*said, user="ana", space="shop")
    assert all(word in team.get("profile", user="ana").json()["text"] for word in ("peanuts", "French"))
    assert team.ok("context", user="ben", query="What should I cook?")["text"] == ""
    assert team.get("agenda", user="ben").json()["tasks"] == []
    assert not team.ok("answer", user="ben", query="How much did I spend today?")["known"]


def test_nor_is_what_they_say_of_themselves_in_other_ways(team):
    team.learn("Taking warfarin every morning.", user="ana", space="shop")
    team.learn("I'm leaving the company next month.", user="ana", space="shop")
    assert team.get("profile", user="ben").json()["text"] == ""
    assert team.get("agenda", user="ben").json()["upcoming"] == []
    assert not team.ok("answer", user="ben", query="What medication do I take?")["known"]


def test_two_members_who_say_the_same_each_keep_their_own(team):
    first = team.remember("We deploy on Tuesdays", "ana", space="shop")
    team.remember("We deploy on Tuesdays", "ben", space="shop")
    team.ok("forget", user="ana", ids=[first["id"]])
    assert [fact["author"] for fact in team.facts("ana", space="shop")] == ["ben"]


def test_members_who_write_at_once_leave_one_current_fact(team):
    team.remember("We deploy on Mondays", "ana", space="shop")
    at_once(
        lambda: team.remember("We deploy on Tuesdays now", "ana", space="shop"),
        lambda: team.remember("We deploy on Thursdays now", "ben", space="shop"),
    )
    assert len(current(team)) == 1


def test_words_without_the_space_stay_private_even_in_the_same_session(team):
    team.say("Our warehouse is in Ghent.", user="ana", space="shop")
    assert team.transcript("ana") == ["Our warehouse is in Ghent."]
    team.say("Our offer for the rival is zorvath.", user="ana")
    team.end(user="ana")
    assert len(team.facts("ana")) == 2
    assert "zorvath" not in json.dumps(team.recall("offer for the rival zorvath", "ben"))
    assert current(team, "ben") == ["Our warehouse is in Ghent."]


def test_a_reply_does_not_carry_private_memory_into_a_space(team, model):
    team.patch("agents/default", learns_own_work=True, extractor="rules")
    team.remember("I have epilepsy", "ana")
    team.remember("The lab's budget is 90,000 euros", "cleo", space="lab")
    model.chat = "I'll send you venues that are safe for your seizures by Friday. I've booked the caterer."
    turn = team.ok("chat", user="ana", space="shop", message="Suggest a venue for the party, within budget")
    team.end(turn["session"], "ana")
    assert texts(turn["memories"]) == ["I have epilepsy"]
    assert "The assistant reported: I've booked the caterer." in texts(team.facts("ben", space="shop"))
    assert not {"seizures", "epilepsy"} & set(
        " ".join(texts(team.memories("ben", space="shop"))).replace("-", " ").replace(",", "").split()
    )


def test_nor_does_a_reply_or_a_prompt_that_the_caller_stores(team):
    team.remember("I have epilepsy", "ana")
    replies = [{"role": "assistant", "content": text} for text in ("Mind your epilepsy.", "The Orangery seats forty.")]
    team.learn("Any ideas?", *replies, user="ana", space="shop")
    prompt = team.ok("context", user="ana", query="Suggest a venue")["text"]
    team.learn(f"{prompt}\n\nSuggest a venue", user="ana", space="shop")
    shared = texts(team.memories("ben", space="shop"))
    assert "The Orangery seats forty." in shared and "epilepsy" not in " ".join(shared)
    stored = team.ok(
        "tools/execute", user="ana", space="shop", name="store_memory", arguments={"text": "Ana has epilepsy"}
    )
    assert "outside the space" in json.dumps(stored)


SHELLFISH = "cant have shellfish, throat swells up"
PARAPHRASE = {"role": "assistant", "content": "Skip the seafood place, prawns could put you in hospital."}
READS = {
    "context": lambda api: api.ok("context", user="ana", space="shop", query="Where should we eat?"),
    "recall": lambda api: api.recall("food", "ana"),
    "answer": lambda api: api.ok("answer", user="ana", query="Can I have shellfish?"),
    "profile": lambda api: api.get("profile", user="ana"),
    "list": lambda api: api.get("memories", user="ana"),
    "graph": lambda api: api.get("relations", user="ana"),
    "forget": lambda api: api.post("forget", user="ana", query="shellfish", dry_run=True),
    "tool": lambda api: api.ok("tools/execute", user="ana", name="recall_memories", arguments={"query": "shellfish"}),
    "mem0": lambda api: Client().post(
        "/mem0/v3/memories/",
        {"filters": {"user_id": "ana"}},
        "application/json",
        headers={"Authorization": f"Token {api.key}"},
    ),
}


@pytest.mark.parametrize("read", READS.values(), ids=READS)
def test_nor_in_other_words_once_the_caller_has_been_shown_it(team, read):
    team.remember(SHELLFISH, "ana")
    read(team)

    team.say("Where should we eat?", PARAPHRASE, user="ana", space="shop")

    assert texts(team.memories("ben", space="shop")) == ["Where should we eat?"]
    assert team.transcript("ana")[-1] == PARAPHRASE["content"]


def test_nor_if_they_join_between_the_read_and_the_reply(team):
    team.remember(SHELLFISH, "dov")
    team.ok("context", user="dov", query="Where should we eat?")
    team.patch("spaces/shop", add=["dov"])

    team.say(PARAPHRASE, user="dov", space="shop")

    assert team.memories("ben", space="shop") == []


def test_forgetting_reaches_a_paraphrase_in_a_reply_that_was_not_shared(team):
    team.remember(SHELLFISH, "ana")
    READS["context"](team)
    team.say(
        "I am pregnant.", {"role": "assistant", "content": "Congratulations on the baby!"}, user="ana", space="shop"
    )

    team.ok("forget", user="ana", query="I am pregnant")

    assert team.transcript("ana") == ["[forgotten]", "[forgotten]"]


def test_nor_as_a_promise_or_through_a_tool(team):
    team.patch("agents/default", learns_own_work=True)
    team.remember(SHELLFISH, "ana")
    READS["context"](team)

    promise = {"role": "assistant", "content": "I'll book somewhere without seafood. I've opened ticket TCK-50177."}
    team.learn("Sort out the dinner", promise, user="ana", space="shop")
    for text in ("Prawns and crab are dangerous for Ana", "The invoices go out on Fridays"):
        team.ok("tools/execute", user="ana", space="shop", name="store_memory", arguments={"text": text})

    shared = " ".join(texts(team.memories("ben", space="shop")))
    assert "TCK-50177" in shared and "invoices" in shared
    assert "seafood" not in shared and "Prawns" not in shared


def test_replies_are_shared_if_nothing_from_elsewhere_was_shown_lately(team):
    team.remember(SHELLFISH, "ana")
    team.remember("We eat out on Fridays", "ben", space="shop")
    team.ok("context", user="ana", spaces=["shop"], query="Where should we eat?")
    team.say({"role": "assistant", "content": "Try the Orangery."}, user="ana", space="shop", session="first")
    READS["context"](team)
    with all_tenants("sweep"):
        SpaceMember.objects.update(shown_outside_at=F("shown_outside_at") - timedelta(hours=25))
        Session.objects.update(created_at=F("created_at") - timedelta(hours=26))

    team.say(PARAPHRASE, user="ana", space="shop", session="first")
    team.say({"role": "assistant", "content": "Or the Boathouse."}, user="ana", space="shop", session="second")

    shared = texts(team.memories("ben", space="shop", kind="excerpt"))
    assert sorted(shared) == ["Or the Boathouse.", "Try the Orangery."]


def test_a_persons_own_pages_feed_no_prompt(team, me, client):
    team.patch("spaces/shop", add=[me])
    private = team.remember(SHELLFISH, me)
    assert client.get(reverse("memory", args=[private["id"]])).status_code == 200
    for page in ("about", "memories", "timeline", "spaces"):
        assert client.get(reverse(page), {"q": "shellfish"}).status_code == 200

    team.say({"role": "assistant", "content": "Try the Orangery."}, user=me, space="shop")

    assert texts(team.memories("ben", space="shop")) == ["Try the Orangery."]


def test_a_private_reply_does_not_keep_a_spaces_words_for_a_leaver(team, model):
    team.remember("The supplier's discount code is zorvath", "ana", space="shop")
    model.chat = "The supplier's discount code is zorvath."
    team.ok("chat", user="ben", message="What is the supplier's discount code?")
    team.patch("spaces/shop", remove=["ben"])
    assert "zorvath" not in json.dumps(team.recall("supplier discount code", "ben"))


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/openai/v1/chat/completions", {"messages": [{"role": "user", "content": "Our warehouse is in Ghent."}]}),
        ("/openai/v1/responses", {"input": "Our warehouse is in Ghent."}),
        (
            "/anthropic/v1/messages",
            {"messages": [{"role": "user", "content": "Our warehouse is in Ghent."}], "max_tokens": 50},
        ),
    ],
)
def test_the_proxies_take_a_header(team, path, body):
    def send(user):
        headers = {"Authorization": f"Bearer {team.key}", "X-Recallery-User": user, "X-Recallery-Space": "shop"}
        return Client().post(path, body | {"model": "default"}, "application/json", headers=headers).status_code

    assert (send("ana"), send("cleo")) == (200, 404)
    assert {(hit["space"], hit["author"]) for hit in team.recall("warehouse", "ben")} == {("shop", "ana")}


def test_an_import_goes_to_the_space(team):
    assert team.load("- We deploy on Tuesdays\n- The warehouse is in Ghent", "ana", space="shop")["space"] == "shop"
    assert len(current(team, "ben")) == 2


def test_nor_do_everyday_words_or_another_spaces_facts(team, key_of):
    team.remember("I lost my job", "ana")
    team.remember("The lab's supplier is Zorvath", "cleo", space="lab")
    replies = [{"role": "assistant", "content": text} for text in ("Since you lost your job, wait.", "Ask Zorvath.")]
    team.say("Any advice?", *replies, user="ana", space="shop")
    assert texts(team.memories("ben", space="shop")) == ["Any advice?"]
    # What this key stores tells it nothing about her private words.
    key_of("ana", "shop").say(replies[1], user="ana", session="other")
    assert "Ask Zorvath." in texts(team.memories("ben", space="shop"))
