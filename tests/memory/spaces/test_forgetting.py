import json
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from tests.support import tables_holding, texts

MARKER = "zorvath"


def test_a_member_forgets_their_own_and_an_admin_key_anyones(team, key_of):
    anas = team.remember("The staging host is zorvath", "ana", space="shop")
    ben = key_of("ben")
    assert ben.ok("forget", ids=[anas["id"]])["memories"] == []
    assert ben.ok("forget", query="staging host", all_matches=True, space="shop")["memories"] == []
    assert ben.delete(f"memories/{anas['id']}").status_code == 403
    assert ben.patch(f"memories/{anas['id']}", text="x").status_code == 404
    assert key_of().delete(f"memories/{anas['id']}").status_code == 403
    assert key_of().post("forget", space="shop", ids=[anas["id"]]).status_code == 403
    assert team.facts("ben", space="shop")

    team.remember("Ana's blog is on the staging host too", "ana")
    team.ok("forget", space="shop", query="staging host", all_matches=True)
    assert tables_holding(MARKER) == []
    assert len(team.facts("ana")) == 1


WAYS = {
    "by id": lambda api, fact: api.delete(f"memories/{fact['id']}"),
    "by session": lambda api, fact: api.delete(f"sessions/{fact['sources'][0]['session']}", user="ana"),
    "by erasing its author": lambda api, fact: api.post("erase", user="ana"),
}


@pytest.mark.parametrize("way", WAYS)
def test_it_goes_from_every_table_and_what_it_replaced_stands_again(team, model, way):
    team.patch("agents/default", extractor="rules")
    team.learn("Our staging host is called pumice.", user="ben", space="shop")
    team.learn("Our staging host is called zorvath now.", user="ana", space="shop")
    [fact] = team.facts("ben", space="shop")
    model.chat = "Your staging host is called zorvath."
    for space in ("shop", None):
        team.ok("chat", user="ben", space=space, message="What is our staging host called?")
    team.say(
        "Which host?", {"role": "assistant", "content": "The staging host is called zorvath."}, user="ben", space="shop"
    )

    assert WAYS[way](team, fact).status_code == 200
    assert tables_holding(MARKER) == []
    assert texts(team.facts("ben", space="shop")) == ["Our staging host is called pumice."]


def test_erasing_a_member_leaves_nothing_of_them_in_a_space(team):
    team.patch("spaces/shop", add=[MARKER])
    team.learn("We deploy on Tuesdays.", user=MARKER, space="shop")
    team.remember("We deploy on Thursdays now", "ben", space="shop")
    team.ok("erase", user=MARKER)
    assert tables_holding(MARKER) == tables_holding("Tuesdays") == []
    assert texts(team.facts("ana", space="shop")) == ["We deploy on Thursdays now"]


@pytest.mark.parametrize("format", ["json", "csv"])
def test_an_export_has_ones_own_contributions_and_returns_them_to_their_space(team, format):
    team.learn("Our warehouse is in Ghent.", user="ana", space="shop")
    team.learn("I keep bees.", user="ana")
    team.remember("The staging host is zorvath", "ben", space="shop")
    exported = team.export("ana", format)
    assert MARKER not in exported
    team.ok("erase", user="ana")
    team.patch("spaces/shop", add=["ana"])

    team.load(exported, "ana")
    assert {(fact["text"], fact["space"]) for fact in team.facts("ana")} == {
        ("Our warehouse is in Ghent.", "shop"),
        ("I keep bees.", None),
    }
    assert "not in some of the file's spaces" in team.load(exported, "cleo")["warnings"][0]
    assert [fact["space"] for fact in team.facts("cleo")] == [None, None]


def test_an_export_names_the_users_spaces(team):
    assert json.loads(team.export("ana"))["user"]["spaces"] == ["lab", "shop"]


def test_decay_takes_what_is_passing_in_a_space_and_nothing_else(team):
    team.remember("We deploy on Tuesdays", "ana", space="shop")
    team.remember(
        "The lift is broken", "ben", space="shop", expires_at=(timezone.now() + timedelta(days=1)).isoformat()
    )
    call_command("decay", now=(timezone.now() + timedelta(days=900)).isoformat(), verbosity=0)
    assert tables_holding("lift is broken") == []
    assert texts(team.facts("ben", space="shop")) == ["We deploy on Tuesdays"]


def bens_replies(api, *replies):
    said = [{"role": "assistant", "content": text} for text in replies]
    api.say("Go on", *said, user="ben", space="shop")


def test_a_members_forget_neither_shows_nor_takes_anothers_conversation(team, key_of):
    team.remember("The salary review is in May", "ana", space="shop")
    bens_replies(team, "Your salary is 91,000.", "The salary review is in May, says zorvath.")
    for dry_run in (True, False):
        forgotten = key_of("ana").ok("forget", query="salary", all_matches=True, dry_run=dry_run)
        assert "91,000" not in json.dumps(forgotten) and MARKER not in json.dumps(forgotten)
    assert team.transcript("ben") == ["Go on", "Your salary is 91,000.", "[forgotten]"]


def test_erasing_a_member_leaves_others_replies_that_only_share_a_word(team):
    team.learn("Please update the README", user="ana", space="shop")
    bens_replies(team, "The README now covers billing.")
    team.ok("erase", user="ana")
    assert team.transcript("ben") == ["Go on", "The README now covers billing."]


def test_deleting_a_space_reaches_the_private_replies_that_repeated_it(team, model):
    team.remember("The staging host is zorvath", "ana", space="shop")
    model.chat = "Your staging host is zorvath."
    team.ok("chat", user="ben", message="What is the staging host?")
    team.delete("spaces/shop")
    assert tables_holding(MARKER) == []
