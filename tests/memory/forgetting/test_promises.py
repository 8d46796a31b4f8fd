"""Any order of adding, superseding, decay, forgetting, undoing, exporting and importing keeps the promises."""

import io
import json
from datetime import timedelta
from itertools import count

import hypothesis
import pytest
from django.core.management import call_command
from django.db.models import Count, Sum
from django.utils import timezone
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from agents.scope import all_tenants
from memory.models import Collection, Entity, Memory
from tests.support import Api, tables_holding, texts

numbers = count(1_000)
picks = st.integers(0, 100)
EVERY_STATUS = ["active", "superseded", "archived"]


class Life(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.api = Api(f"tenant-{next(numbers)}")
        self.writes, self.exports, self.runs = [], [], []
        self.forgotten, self.pinned = set(), set()

    def pick(self, items, place):
        return items[place % len(items)]

    def marker(self):
        return f"Qz{next(numbers)}x"

    def write(self, route, **body):
        self.writes.append((route, body))
        return self.api.ok(route, user="a", **body)

    @initialize()
    def begin(self):
        self.move()
        self.add(pinned=True)
        self.export()

    @rule(pinned=st.booleans())
    def add(self, pinned):
        marker = self.marker()
        self.write("memories", id=str(next(numbers)), text=f"Saw boat {marker}", kind="episodic", pinned=pinned)
        self.pinned |= {marker} if pinned else set()

    @rule()
    def move(self):
        session, marker = str(next(numbers)), self.marker()
        said = [
            {"role": "user", "content": f"I moved to {marker}."},
            {"role": "assistant", "content": f"Enjoy {marker}!"},
        ]
        self.write("messages", session=session, messages=said)
        self.runs.append(self.api.end(session)["id"])

    @rule(days=st.sampled_from([45, 100, 1_000]))
    def decay(self, days):
        now = timezone.now() + timedelta(days=days)
        call_command("decay", f"--now={now.isoformat()}", f"--tenant={self.api.tenant}", stdout=io.StringIO())

    @precondition(lambda self: self.api.facts(status=EVERY_STATUS))
    @rule(place=picks, by_query=st.booleans())
    def forget(self, place, by_query):
        memory = self.pick(self.api.facts(status=EVERY_STATUS), place)
        what = {"query": memory["text"].split()[-1], "all_matches": True} if by_query else {"ids": [memory["id"]]}
        gone = texts(self.api.ok("forget", user="a", **what)["memories"])
        assert memory["text"] in gone
        self.forgotten |= {text.split()[-1].strip(".!") for text in gone}

    @rule(place=picks)
    def undo(self, place):
        assert self.api.post(f"runs/{self.pick(self.runs, place)}/undo").status_code in (200, 409)

    @rule(place=picks)
    def replay(self, place):
        route, body = self.pick(self.writes, place)
        self.api.ok(route, user="a", **body)

    @rule()
    def export(self):
        self.exports.append(self.api.export())

    @rule(place=picks)
    def import_an_earlier_export(self, place):
        self.api.load(self.pick(self.exports, place))

    @rule()
    def copy(self):
        self.api.load(self.api.export(), user="copy")
        shapes = [
            sorted(
                (m["text"], m["kind"], m["status"], m["outdated"], m["importance"], json.dumps(m["sources"]))
                for m in memories
            )
            for memories in (self.api.memories(user, status=EVERY_STATUS) for user in ("a", "copy"))
        ]
        assert shapes[0] == shapes[1]
        self.api.ok("erase", user="copy")

    @invariant()
    def promises_hold(self):
        facts = texts(self.api.facts())
        assert [marker for marker in self.forgotten if tables_holding(marker)] == []
        assert all(f"Saw boat {marker}" in facts for marker in self.pinned - self.forgotten)
        assert len(facts) == len(set(facts))
        assert sum("moved" in fact for fact in facts) <= 1
        with all_tenants("sweep"):
            for collection in Collection.objects.filter(tenant=self.api.tenant):
                totals = Memory.objects.filter(collection=collection).aggregate(
                    a=Count("pk"), b=Sum("length", default=0)
                )
                assert (collection.size, collection.total_length) == tuple(totals.values())
            assert not Entity.objects.filter(mentions=None).exists()


@pytest.mark.slow
def test_the_promises_hold_in_any_order(database):
    quick = hypothesis.settings(
        max_examples=5, stateful_step_count=16, phases=["generate"], suppress_health_check=list(hypothesis.HealthCheck)
    )

    run_state_machine_as_test(Life, settings=quick)
