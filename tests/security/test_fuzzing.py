"""Damaged input ends in a result or a clear error, never in a crash. Each explicit example once caused one."""

import io
import json
import zipfile
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from itertools import count
from random import Random
from uuid import uuid4

import pytest
from django.test import Client
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from agents.access.actor import Actor
from agents.errors import Invalid, TooLarge
from chat.commands.recognition import Intent, read_command
from memory.recall.query import read_query
from memory.transfer.jobs import import_file
from memory.transfer.reading import read_file
from memory.transfer.records import Reading, Skip
from memory.transfer.times import Clock
from tests.memory.transfer.test_formats import SAMPLES
from tests.security.mutations import damaged, mutated, mutated_file
from tests.support import texts

FILES = [path.read_bytes() for path in sorted(SAMPLES.iterdir())]
NO_REAL_OFFSET = "2024-05-08T12:00+23:59"


def drawn(make):
    """`make` gets a seeded generator."""
    return st.integers(0, 2**32).map(lambda seed: make(Random(seed)))


def with_a_database(examples):
    return settings(max_examples=examples, suppress_health_check=[HealthCheck.function_scoped_fixture])


def phrases(words):
    return st.lists(st.sampled_from(words) | st.text(max_size=2), max_size=7).map(" ".join)


@pytest.fixture
def api(api, use_embedder):
    use_embedder()
    return api


@given(
    st.sampled_from(["", "forget ", "remember that ", "/forget ", "/remember ", "what do you remember about "]),
    phrases("that this it my to please thanks yes no first 2 1-99 ² ١ İ , . ? ! \n".split(" ")),
)
def test_a_command_to_remember_or_forget_has_a_subject_from_its_message(opening, rest):
    command = read_command(message := opening + rest)

    if command and command.intent == Intent.FORGET:
        assert command.subject in message
    if command and command.intent == Intent.REMEMBER:
        assert any(map(str.isalnum, command.subject))
        assert command.subject.removeprefix("Remember ")[3:] in message  # a capital may take three characters


@given(
    phrases("before after since until and 999 years ago last May 1.1.0001 9999-12-31 29 Feb".split()),
    st.sampled_from([datetime(year, 1, 1, tzinfo=timezone(timedelta(hours=14))) for year in (1000, 2024, 9000)]),
)
@example("before 1.1.0001", datetime(2024, 1, 1, tzinfo=UTC))
def test_a_query_names_only_periods_that_can_be_searched(text, now):
    for start, end in read_query(text, speakers=[], now=now).periods:
        assert start.astimezone(UTC) < end.astimezone(UTC)


@given(phrases("2024 05-08 1 May 10:00 PM T Z +9999 -0530 UTC+2 EST 年 / . : 1e400".split()))
@example("1 May 2024 1:" + "9" * 40)
@example(NO_REAL_OFFSET)
def test_a_files_date_can_be_stored_or_is_refused(text):
    with suppress(Invalid):
        moment = Clock().read(text)
        assert moment is None or abs(moment.utcoffset()) < timedelta(hours=16)


def archive(name="a.txt", content=b"Likes tea", method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as opened:
        opened.writestr(zipfile.ZipInfo(name), content, method)
    return packed.getvalue()


def damaged_file(random):
    content, form = random.choice(FILES), random.random()
    if form < 0.3:
        method = random.choice([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
        return damaged(random, archive(content=content[:100], method=method))
    return damaged(random, content.decode().encode("utf-16")) if form < 0.4 else mutated_file(random, content)


@settings(max_examples=400)
@given(drawn(damaged_file))
@example(archive().replace(b"a.txt", b"\0.txt"))  # a name that reads as empty
@example(archive().replace(b"Likes", b""))  # its index then points before its start
def test_a_damaged_file_is_read_or_refused(content):
    with suppress(Invalid, TooLarge):
        for record in read_file(io.BytesIO(content), Reading()):
            assert not isinstance(record, Skip) or (record.where + record.reason).isprintable()


def test_nesting_around_what_python_can_parse_is_skipped_or_refused():
    outcomes = set()
    for levels in count(800):
        try:
            outcomes |= set(map(type, read_file(io.BytesIO(b"[" * levels + b"]" * levels), Reading())))
        except Invalid:
            break

    assert outcomes == {Skip}


def import_as_the_shell_does(api, document, user):
    """An upload would turn a crash into a retry."""
    source = io.BytesIO(json.dumps(document).encode())
    *_, job = import_file(Actor(api.tenant.pk, "shell"), source, user=user, agent="default", dates="day-first")
    return job


RECORDS = [
    {"id": "1", "memory": "Likes tea", "categories": ["food"], "metadata": {"cups": 2}, "expires": "2999-01-01"},
    {"role": "user", "content": "I row.", "id": "1", "name": "Ana", "at": "2024-01-01T00:00Z"},
    {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "look", "arguments": {"for": "tea"}}}]},
    {"type": "entity", "name": "Bo", "entityType": "person", "observations": ["Lives in Rome"]},
    {"type": "relation", "from": "Bo", "to": "Ana", "relationType": "knows"},
]


@pytest.mark.slow
@with_a_database(2)
@given(records=drawn(lambda random: [mutated(random, record) for record in RECORDS]))
@example(records=[{"id": "1", "memory": "a\x00"}, {"id": "2", "memory": "b\ud83d"}])
@example(records=[{"role": "user", "content": "a\ud83d"}, {"memory": "Rows", "expires": NO_REAL_OFFSET}])
def test_damaged_records_are_stored_or_skipped_beside_a_good_one(api, records):
    api.ok("forget", user=(user := uuid4().hex), ids=[api.remember("Owns a quokka", user)["id"]])  # so that it screens

    job = import_as_the_shell_does(api, [{"memory": "Keeps bees"}, *records], user)

    assert job.status == "succeeded"
    assert "Keeps bees" in texts(api.facts(user))


def test_a_damaged_export_is_restored_as_far_as_it_can_be_and_exports_again(api):
    api.learn("I live in Porto.")
    api.learn("I moved to Graz.")
    api.ok("tool-runs", user="a", task_type="brew", tools=["boil"], success=True, duration_ms=5, id="1")
    export, random = json.loads(api.export()), Random(1)
    once_fatal = {
        "messages": [export["messages"][0] | {"id": "other", "prompt_tokens": float("inf")}],
        "memories": [{"id": uuid4().hex, "text": "Rows", "metadata": [1]}],
        "user": [{}],
    }
    for section in ("sessions", "messages", "memories", "links", "runs"):
        export[section] = [one for record in export[section] for one in (mutated(random, record), record)]
        export[section] += once_fatal.get(section, [])

    job = import_as_the_shell_does(api, export | {"user": once_fatal["user"]}, "b")

    assert job.status == "succeeded"
    assert "I moved to Graz." in texts(api.recall("Graz", "b"))
    assert all(isinstance(memory["metadata"], dict) for memory in json.loads(api.export("b"))["memories"])


FACT = {"text": "Moved to Graz yesterday", "kind": "episodic", "importance": 0.7, "date": "2024-05-07", "sources": [0]}
FACT |= {"category": "home", "tags": ["move"], "caused_by": 0, "entities": [{"name": "Graz", "type": "place"}]}
FACT |= {"relations": [{"subject": "user", "predicate": "lives in", "object": "Graz"}]}
VERDICT = {"candidate": 0, "verdict": "UPDATE", "known": [0], "text": "Moved to Porto, then Graz", "reason": "More."}


def damaged_answer(random):
    """One answer for both of the model's calls."""
    return {
        "summary": mutated(random, "Moved."),
        "facts": [FACT, *(mutated(random, FACT) for _ in range(4))],
        "verdicts": [mutated(random, VERDICT | {"candidate": place}) for place in range(5)],
    }


@with_a_database(3)
@given(answer=drawn(damaged_answer))
def test_damaged_values_in_a_models_answer_do_not_fail_the_run(api, model, answer):
    model.chat, user = answer, uuid4().hex
    api.remember("Moved to Porto", user)

    assert api.learn("I moved to Graz yesterday.", user=user)["status"] == "succeeded"


ARGUMENTS = {
    "store_memory": {"text": "Likes tea", "kind": "episodic", "importance": 0.5},
    "recall_memories": {"query": "tea", "limit": 3},
    "read_messages": {"id": "0" * 32, "page": 0},
    "set_scratchpad": {"key": "step", "value": {"done": [1]}, "ttl_seconds": 5},
}


@with_a_database(25)
@given(name=st.sampled_from(list(ARGUMENTS)), seed=st.integers())
def test_damaged_arguments_of_a_tool_get_a_result(api, name, seed):
    arguments = mutated_file(Random(seed), json.dumps(ARGUMENTS[name]).encode()).decode(errors="replace")

    answer = api.ok("tools/execute", user="a", session="s", name=name, arguments=arguments)

    assert answer["ok"] == ("error" not in answer["result"])


MEM0_FILTERS = [
    {"OR": [{"run_id": "*"}, {"agent_id": {"ne": "coach"}}], "NOT": {"categories": {"contains": "food"}}},
    {"metadata": {"cups": {"eq": [1]}, "note": {"contains": "x"}, "brand": "*"}},
    {"created_at": {"gte": "2024-01-01", "in": ["2024-01-01"]}, "keywords": {"icontains": "tea"}},
    {"user_id": {"in": ["a", "b"]}, "memory_ids": ["0" * 32]},
]


@pytest.mark.slow
@with_a_database(25)
@given(filters=drawn(lambda random: mutated(random, random.choice(MEM0_FILTERS))))
@example(filters={"created_at": {"gte": NO_REAL_OFFSET}})
def test_a_damaged_mem0_filter_is_refused_or_stays_within_its_scope(api, filters):
    if not api.get("users").json()["results"]:
        api.remember("Likes tea", "a")
        api.remember("Likes tea", "b")
    body, headers = {"filters": {"AND": [{"user_id": "a"}, filters]}}, {"Authorization": f"Token {api.key}"}

    answer = Client().post("/mem0/v3/memories/", json.dumps(body), "application/json", headers=headers)

    assert answer.status_code == 400 or {one["user_id"] for one in answer.json()["results"]} <= {"a"}


FILTERS = [
    {"kinds": ["semantic"], "statuses": ["active"], "category": "food", "tags": ["tea"], "session": "s"},
    {"since": "2024-01-01T00:00Z", "until": "2999-01-01T00:00Z", "as_of": "2030-01-01T00:00Z"},
    {"min_importance": 0.1, "metadata": {"cups": [1]}, "pinned": False},
]


@with_a_database(15)
@given(filters=drawn(lambda random: mutated(random, random.choice(FILTERS))).filter(lambda one: type(one) is dict))
def test_a_damaged_filter_of_a_recall_is_applied_or_refused(api, filters):
    if not api.get("users").json()["results"]:
        api.remember("Likes tea")

    assert api.request("POST", "recall", {"user": "a", "query": "tea"} | filters).status_code in (200, 400)


def test_a_list_takes_a_time_with_an_offset_that_postgresql_does_not(api):
    api.remember("Likes tea")

    assert texts(api.memories(since=NO_REAL_OFFSET)) == ["Likes tea"]
