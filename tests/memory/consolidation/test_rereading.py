import re
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from agents.scope import all_tenants
from memory.consolidation import rereading, worker
from memory.consolidation.builtin import extractor, judge
from memory.models import Memory
from memory.reader.relations import Chances
from tests.support import tables_holding, texts


@pytest.fixture
def learn_poorly(api, monkeypatch):
    """As an earlier release did: it notices no change, and with `blind` no fact."""

    def learn(*messages, blind=False):
        with monkeypatch.context() as patch:
            patch.setattr(judge, "compare", lambda *pair, strict: Chances())
            if blind:
                patch.setattr(extractor, "read_message", lambda *lines, is_scene_set: [])
            return api.learn(*messages)

    return learn


def again():
    call_command("consolidate", "--again", "--tenant", "acme", stdout=(output := StringIO()))
    return re.search(r"undo run (\S+)\.", output.getvalue())[1]


def test_it_finds_missed_facts_and_changes_as_one_run_that_can_be_undone(api, learn_poorly):
    learn_poorly("I live in Porto.")
    learn_poorly("I moved to Graz.")
    learn_poorly("I keep bees.", blind=True)
    before = texts(api.facts())

    run = again()
    assert texts(api.facts()) == ["I keep bees.", "I moved to Graz."]

    api.ok(f"runs/{run}/undo")
    assert texts(api.facts()) == before == ["I moved to Graz.", "I live in Porto."]


def test_it_changes_nothing_that_was_read_well(api):
    api.learn("I live in Porto.", "I keep bees.", "thanks", "I moved to Graz.")
    before = api.facts(status=["active", "superseded"])

    again()

    assert api.facts(status=["active", "superseded"]) == before


def test_it_brings_back_nothing_that_was_forgotten_or_undone_and_overrides_no_edit(api, learn_poorly):
    learn_poorly("I keep a tortoise.", "I live in Porto.", "I drive a Fiat.")
    home, car = api.facts()[1]["id"], api.facts()[0]["id"]
    api.delete(f"memories/{api.facts()[2]['id']}")
    api.patch(f"memories/{home}", text="I live in Braga.")
    api.patch(f"memories/{car}", importance=0.9)
    api.ok(f"runs/{learn_poorly('I play the cello.')['id']}/undo")
    learn_poorly("I sold my Fiat.", blind=True)

    again()

    assert texts(api.facts()) == ["I sold my Fiat.", "I drive a Fiat.", "I live in Braga."]
    assert tables_holding("tortoise") == []


def test_it_goes_on_where_its_time_ran_out(api, learn_poorly, monkeypatch):
    facts = ["I keep bees.", "I play the cello.", "I live in Porto."]
    for fact in facts:
        learn_poorly(fact, blind=True)
    pieces, read = [], rereading._reread_piece

    class OnePiece:
        def __init__(self, seconds):
            self.began = len(pieces)

        is_over = property(lambda self: len(pieces) > self.began)

    monkeypatch.setattr(worker, "TimeSlice", OnePiece)
    monkeypatch.setattr(rereading, "_reread_piece", lambda *given, **place: pieces.append(read(*given, **place)))

    again()

    assert (texts(api.facts()), len(pieces)) == (facts[::-1], 3)


def test_it_is_refused_for_an_agent_that_learns_with_a_model(api, model):
    api.remember("I keep bees.")

    with pytest.raises(CommandError, match="built-in reader"):
        again()


def test_memories_from_before_there_were_sorts_join_the_agenda(api):
    api.learn("I need to renew my passport")
    with all_tenants("sweep"):
        Memory.objects.exclude(kind="excerpt").update(sort="", topic=0)
    assert api.get("agenda", user="a").json()["tasks"] == []

    again()

    assert texts(api.get("agenda", user="a").json()["tasks"]) == ["I need to renew my passport"]
