"""A request whose user is erased while it runs is answered or refused, and never fails."""

import threading
from itertools import count
from types import SimpleNamespace

import pytest
from django.db import connection, transaction
from django.test import Client

from agents.runtime.races import again_if_deadlocked
from tests.support import at_once, tables_holding

TALK = {"user": "a", "session": "s"}


@pytest.fixture(autouse=True)
def as_if_in_separate_processes(monkeypatch):
    """Within one process the erasure would wait for the request's turn to end."""
    monkeypatch.setattr("agents.runtime.writers._gates", SimpleNamespace(setdefault=lambda user, new_gate: new_gate))


def test_of_two_writes_that_deadlock_one_is_done_again(api):
    both_hold_one, attempts = threading.Barrier(2), []

    @again_if_deadlocked
    def lock_both(first, second):
        attempts.append(first)
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [first])
            if attempts.count(first) == 1:
                both_hold_one.wait(30)
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [second])
        return first

    assert at_once(lambda: lock_both(1, 2), lambda: lock_both(2, 1)) == [1, 2]
    assert len(attempts) == 3


def erased_before_each_transaction(api, send):
    """Send a request once for each of its transactions, erasing just before that one. Returns the statuses."""
    statuses = set()
    for chosen in count():
        api.say("My word is quokka.")
        transactions = []

        def erase_first(execute, *arguments, chosen=chosen, transactions=transactions):
            if (current := connection.atomic_blocks[:1]) and current != transactions[-1:]:
                transactions.extend(current)
                if len(transactions) == chosen + 1:
                    at_once(lambda: api.ok("erase", user="a"))
            return execute(*arguments)

        with connection.execute_wrapper(erase_first):
            statuses.add(send().status_code)
        if chosen >= len(transactions):
            return statuses
        assert tables_holding("quokka") == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("route", "body", "statuses"),
    [
        ("sessions/end", {}, {200, 404}),
        ("messages", {"messages": [{"role": "user", "content": "I ski."}]}, {201}),
        ("runs", {"dry_run": True}, {200, 404, 409}),
        ("chat", {"message": "Remember that I ski"}, {200, 409}),
    ],
)
def test_a_request_beside_an_erasure(api, route, body, statuses):
    assert erased_before_each_transaction(api, lambda: api.post(route, **TALK, **body)) == statuses


def test_mem0s_delete_all_beside_an_erasure(api):
    def delete_all():
        return Client().delete("/mem0/v1/memories/?user_id=a", headers={"Authorization": f"Token {api.key}"})

    assert erased_before_each_transaction(api, delete_all) == {200}


def test_ending_a_session_that_is_erased_between_two_statements(api):
    api.say("Hello")

    def erase_before_the_lock(execute, sql, *arguments):
        if "FOR NO KEY UPDATE" in sql and "agents_enduser" in sql:
            at_once(lambda: api.ok("erase", user="a"))
        return execute(sql, *arguments)

    with connection.execute_wrapper(erase_before_the_lock):
        assert api.post("sessions/end", **TALK).status_code == 404
    assert api.get("users").json()["results"] == []
