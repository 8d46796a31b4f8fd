"""Each limit on each surface: the answer names it, no model is called, and nothing is stored."""

import json

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.test import Client

from agents.models import Agent, Membership
from agents.scope import all_tenants
from memory.models import Memory
from tests.support import texts

ID, QUERY, MEMORY, MESSAGE = "x" * 256, "x" * 8_001, "x" * 10_001, "x" * 200_001
METADATA = {"k": "x" * 16_384}
NESTED = json.loads('{"k":' * 32 + "{}" + "}" * 32)
PAST_THE_STACK = "[" * 5_000 + "]" * 5_000


def said(content="I keep bees.", role="user", **fields):
    return {"role": role, "content": content, **fields}


def called(id="1", arguments="{}"):
    return said("", "assistant", tool_calls=[{"id": id, "function": {"name": "f", "arguments": arguments}}])


@pytest.fixture
def known(api, model, use_embedder):
    """A memory's id. With it and a procedure, a search has a reason to embed its query."""
    use_embedder()
    api.ok("tool-runs", user="a", task_type="brew", tools=["boil"], success=True, duration_ms=1)
    return api.remember("Likes tea")["id"]


@pytest.fixture
def refuses(known, stub, embedded_database):
    """Runs a table whose rows are a limit and the arguments of `send`, which answers with the refusal's text."""
    tables = [
        model._meta.db_table
        for app in ("agents", "memory")
        for model in apps.get_app_config(app).get_models()
        if model.__name__ != "ApiKey"  # notes when it was used
    ]
    every_row = " UNION ALL ".join(f"SELECT md5(t::text) FROM {table} t" for table in tables)

    def stored():
        return sorted(embedded_database.execute(every_row).fetchall())

    def check(send, table):
        faults, before = [], stored()
        for number, (limit, *arguments) in enumerate(table):
            stub.requests.clear()
            answer, after = send(*arguments), stored()
            found = {"not refused by name": f"limit of {limit}" not in answer, "called a model": stub.requests}
            found["stored something"], before = after != before, after
            faults += [f"row {number}, {str(arguments)[:60]}: {fault}" for fault, is_so in found.items() if is_so]
        assert not faults, "\n".join(faults)

    return check


def refusal(response, status=400):
    return response.content.decode() if response.status_code == status else ""


def as_json(api, method, path, body, **headers):
    headers |= {"Authorization": f"Bearer {api.key}"}
    return Client().generic(method, path, json.dumps(body), "application/json", headers=headers)


def test_rest_bodies(api, known, refuses):
    """What `test_awkward_input` leaves out."""
    usual = {
        "messages": {"session": "s", "messages": [said()]},
        "memories": {"text": "Keeps bees"},
        "recall": {"query": "tea"},
        "context": {"query": "tea"},
        "chat": {"message": "I keep bees."},
        "episodes": {"request": "Tea", "action": "Boiled", "outcome": "Hot", "success": True},
        "tool-runs": {"task_type": "bake", "tools": ["knead"], "success": True, "duration_ms": 1},
        "scratchpad": {"session": "s", "key": "k", "value": 1},
        "tools/execute": {"name": "store_memory", "arguments": {"text": "Keeps bees"}},
        "forget": {"query": "tea"},
        "sessions": {"session": "s"},
        "sessions/end": {"session": "s"},
    }
    with_sessions = usual.keys() - {"memories", "episodes", "tool-runs", "forget"}

    refuses(
        lambda route, body: refusal(api.post(route, **{"user": "a"} | usual.get(route, {}) | body)),
        [
            *(("255", route, {field: ID}) for route in usual for field in ("user", "agent")),
            *(("255", route, {"session": ID}) for route in sorted(with_sessions)),
            *(("255", route, {"id": ID}) for route in ("chat", "episodes", "tool-runs")),
            *(("255", route, {"user": ID}) for route in ("erase", "portal-links", "keys")),
            *(("255", "messages", {"messages": [said(), said(**{field: ID})]}) for field in ("id", "name")),
            ("255", "messages", {"messages": [said(), called(id=ID)]}),
            ("255", "memories", {"connections": [{"to": ID, "relation": "related_to"}]}),
            ("255", "scratchpad", {"key": ID}),
            ("200,000", "messages", {"messages": [said(), called(arguments=MESSAGE)]}),
            ("200,000", "chat", {"message": MESSAGE, "stream": True}),
            ("10,000", "episodes", {"request": MEMORY}),
            ("10,000", "episodes", {"request": MEMORY[:6_000], "action": MEMORY[:6_000]}),
            ("8,000", "context", {"query": QUERY}),
            ("8,000", "forget", {"query": QUERY}),
            ("16,384", "recall", {"metadata": METADATA}),
            ("16,384", "scratchpad", {"value": METADATA}),
            ("32", "scratchpad", {"value": NESTED}),
            ("32", "tools/execute", {"arguments": NESTED}),
            ("1,000", "recall", {"tags": [{}] * 1_001}),  # counted before any is read
            ("128", "messages", {"messages": [said(role="assistant", tool_calls=[{}] * 129)]}),
            ("1,000", "forget", {"ids": [{}] * 1_001}),
        ],
    )
    refuses(
        lambda body: refusal(api.patch(f"memories/{known}", **{"text": "Likes coffee"} | body)),
        [("10,000", {"text": MEMORY}), ("16,384", {"metadata": METADATA}), ("255", {"tags": [ID]})],
    )


def test_rest_addresses(api, refuses):
    lists = ["memories", "sessions", "runs", "decisions", "entities", "relations", "procedures", "imports"]

    refuses(
        lambda route, query: refusal(api.get(route, **query)),
        [
            *(("200", route, {"user": "a", "limit": 201}) for route in lists),
            *(("200", route, {"limit": 201}) for route in ("users", "agents", "keys", "webhooks")),
            *(("255", route, {"user": ID}) for route in (*lists, "export")),
            *(("255", route, {"user": "a", "session": ID}) for route in ("messages", "window", "scratchpad")),
            ("8,000", "procedures", {"user": "a", "task": QUERY}),
            ("16,384", "memories", {"user": "a", "metadata": json.dumps(METADATA)}),
            ("32", "memories", {"user": "a", "metadata": json.dumps(NESTED)}),
            ("32", "memories", {"user": "a", "metadata": PAST_THE_STACK}),
        ],
    )


def test_a_models_tool_call_gets_the_limit_as_its_result(api, known, refuses):
    def execute(name, arguments):
        written = arguments if isinstance(arguments, str) else json.dumps(arguments)
        return api.ok("tools/execute", user="a", session="s", name=name, arguments=written)["result"].get("error", "")

    refuses(
        execute,
        [
            ("10,000", "store_memory", {"text": MEMORY}),
            ("10,000", "replace_memory", {"id": known, "text": MEMORY}),
            ("8,000", "recall_memories", {"query": QUERY}),
            ("255", "set_scratchpad", {"key": ID, "value": 1}),
            ("16,384", "set_scratchpad", {"key": "k", "value": METADATA}),
            ("32", "set_scratchpad", {"key": "k", "value": NESTED}),
            ("32", "set_scratchpad", PAST_THE_STACK),
        ],
    )


def test_the_openai_proxy(api, refuses):
    def complete(body, headers=None):
        body = {"model": "default", "user": "a", "messages": [said()]} | body
        return refusal(as_json(api, "POST", "/openai/v1/chat/completions", body, **headers or {}))

    earlier = [said("I row."), said("Nice.", "assistant")]  # new to Recallery, and must not be stored either

    refuses(
        complete,
        [
            ("255", {"user": ID}),
            ("255", {}, {"X-Recallery-Session": ID}),
            ("255", {"messages": [*earlier, said(), called(), said("", "tool", tool_call_id=ID)]}),
            ("200,000", {"messages": [*earlier, said(MESSAGE)]}),
            ("200,000", {"messages": [said(f"### Task: {MESSAGE}")]}),
            ("200,000", {"messages": [*earlier, said(), called(arguments=MESSAGE)]}),
            ("10,000", {"messages": [*earlier, said(f"Remember that {MEMORY}")]}),
            ("32", {"metadata": NESTED}),
            ("1,000", {"messages": [said()] * 1_001}),
        ],
    )


def test_a_proxied_conversation_may_grow_past_the_messages_of_one_request(api, model, use_embedder, settings):
    use_embedder()
    settings.MAX_MESSAGES, history = 2, []
    for text in ("I row.", "I keep bees.", "I plant figs."):
        body = {"model": "default", "user": "a", "messages": [*history, said(text)]}
        reply = as_json(api, "POST", "/openai/v1/chat/completions", body, **{"X-Recallery-Session": "s"})
        history = [*body["messages"], reply.json()["choices"][0]["message"]]

    assert api.transcript() == ["I row.", "Noted.", "I keep bees.", "Noted.", "I plant figs.", "Noted."]


def test_the_mem0_api(api, known, refuses):
    add, search = ("POST", "v3/memories/add/"), ("POST", "v3/memories/search/")
    usual = {add: {"user_id": "a", "messages": [said()]}, search: {"query": "tea", "filters": {"user_id": "a"}}}
    edit = {"memory_id": known, "text": "Likes coffee"}

    refuses(
        lambda route, body: refusal(as_json(api, route[0], f"/mem0/{route[1]}", usual.get(route, {}) | body)),
        [
            *(("255", add, {field: ID}) for field in ("user_id", "run_id")),
            ("255", add, {"messages": [said(), said(name=ID)]}),
            ("1,000", add, {"messages": [said()] * 1_001}),
            ("200,000", add, {"messages": [said(), said(MESSAGE)]}),
            ("10,000", add, {"messages": [said(), said(MEMORY)], "infer": False}),
            *(("16,384", add, {"metadata": METADATA, "infer": infer}) for infer in (True, False)),
            ("32", add, {"metadata": NESTED}),
            ("8,000", search, {"query": QUERY}),
            ("8,000", search, {"query": QUERY, "filters": {"user_id": "nobody"}}),
            ("255", search, {"filters": {"user_id": ID}}),
            ("16,384", search, {"metadata": METADATA}),
            ("200", ("POST", "v3/memories/?page_size=201"), {"filters": {"user_id": "a"}}),
            ("10,000", ("PUT", f"v1/memories/{known}/"), {"text": MEMORY}),
            ("16,384", ("PUT", "v1/batch/"), {"memories": [edit, edit | {"metadata": METADATA}]}),
            ("1,000", ("PUT", "v1/batch/"), {"memories": [edit] * 1_001}),
            ("10,000", ("POST", "v1/feedback/"), {"memory_id": known, "feedback_reason": MEMORY}),
        ],
    )


def test_the_pages_and_the_portal(api, known, refuses, client):
    portal = api.ok("portal-links", user="a")["url"].removesuffix("/about/")
    with all_tenants("sweep"):
        Membership.objects.create(tenant=api.tenant, account=(account := User.objects.create_user("ana")))
    client.force_login(account)
    client.get("/")  # the first visit makes the account's end user

    refuses(
        lambda path, form=None: refusal(client.post(path, form) if form else client.get(path)),
        [
            ("200,000", "/", {"message": MESSAGE}),
            ("10,000", "/", {"message": f"Remember that {MEMORY}"}),
            ("255", "/", {"message": "Hello", "session": ID}),
            *(("10,000", f"{root}/memories/", {"text": MEMORY}) for root in ("", portal)),
            *(("8,000", f"{root}/memories/?q={QUERY}") for root in ("", portal)),
            ("255", f"{portal}/memories/?agent={ID}"),
            ("10,000", f"{portal}/memories/{known}/", {"text": MEMORY, "kind": "semantic"}),
            ("255", f"{portal}/memories/{known}/", {"text": "Likes coffee", "kind": "semantic", "category": ID}),
            ("200", f"{portal}/memories/change/", {"do": "pin", "id": [known] * 201}),
        ],
    )


def test_the_admin_shows_the_limit_in_its_form(known, refuses, client):
    client.force_login(User.objects.create_superuser("root"))
    with all_tenants("sweep"):
        memory, agent = Memory.objects.get(uuid=known), Agent.objects.get()
        asked = {"user": memory.collection.user_id, "agent": "default", "query": "tea"}
    edit = f"/admin/memory/memory/{memory.pk}/change/"
    usual = {edit: {"text": "Likes coffee", "kind": "semantic", "importance": 0.6}, "/admin/playground/": asked}

    refuses(
        lambda path, form: refusal(client.post(path, usual.get(path, {}) | form), status=200),
        [
            ("10,000", edit, {"text": MEMORY}),
            ("255", edit, {"category": ID}),
            ("16,384", edit, {"metadata": json.dumps(METADATA)}),
            ("32", edit, {"metadata": json.dumps(NESTED)}),
            ("32", edit, {"metadata": PAST_THE_STACK}),
            ("32", f"/admin/agents/agent/{agent.pk}/change/", {"weights": PAST_THE_STACK}),
            ("8,000", "/admin/playground/", {"query": QUERY}),
            ("255", "/admin/playground/", {"session": ID}),
        ],
    )


def test_the_shell(refuses, tmp_path):
    def run(command, argument, *options):
        if isinstance(argument, dict):
            (tmp_path / "file.json").write_text(json.dumps(argument))
            argument = tmp_path / "file.json"
        with pytest.raises(CommandError) as refused:
            call_command(command, argument, "--tenant=acme", *options)
        return str(refused.value)

    history = {"messages": [said(session="s", id="1")]}

    refuses(
        run,
        [
            ("8,000", "recall", QUERY, "--user=a"),
            ("200", "recall", "tea", "--user=a", "--limit=201"),
            ("255", "recall", "tea", f"--user={ID}"),
            ("255", "import_history", history, f"--user={ID}"),
            ("200,000", "import_history", {"messages": [{"session": "s"} | said(MESSAGE)]}, "--user=a"),
            ("8,000", "evaluate", history | {"questions": [{"query": QUERY, "evidence": ["1"]}]}),
        ],
    )


def skips(job):
    return [skip["reason"].rpartition("limit of ")[2].split()[0] for skip in job["skipped"]]


def test_an_import_skips_each_record_past_a_limit(api, use_embedder):
    stub = use_embedder()
    table = [
        ("200,000", said(MESSAGE)),
        ("200,000", called(arguments=MESSAGE)),
        *(("255", said(**{field: ID})) for field in ("session", "id", "name")),
        ("10,000", {"memory": MEMORY}),
        *(("255", {"memory": "Rows", field: ID}) for field in ("id", "category", "tags")),
        ("16,384", {"memory": "Rows", "metadata": METADATA}),
        ("32", {"memory": "Rows", "metadata": NESTED}),
        ("32", {"memory": "Rows", "metadata": PAST_THE_STACK}),
        ("255", {"type": "entity", "name": ID, "observations": ["Rows"]}),
    ]

    job = api.load([{"memory": "Likes tea"}, *(record for _, record in table)])

    assert skips(job) == [limit for limit, _ in table]
    assert texts(api.memories()) == ["Likes tea"]
    assert not any(word in str(stub.requests) for word in ("xxx", "Rows", "bees"))


def test_so_does_the_import_of_an_export(api, use_embedder, settings):
    use_embedder()
    settings.MAX_SCRATCH_KEYS = 1
    note = {"key": "k", "value": 1, "updated_at": "2024-05-08T12:00Z", "expires_at": "2999-01-01T00:00Z"}
    usual = {
        "sessions": {"id": "t"},
        "messages": said(session="s", id="1", at="2024-05-08T12:00Z"),
        "memories": {"id": "0" * 32, "text": "Rows"},
    }
    table = [
        ("255", "sessions", {"id": ID}),
        ("255", "sessions", {"scratchpad": [note | {"key": ID}]}),
        ("16,384", "sessions", {"scratchpad": [note | {"value": METADATA}]}),
        ("1", "sessions", {"scratchpad": [note, note | {"key": "l"}]}),
        ("200,000", "messages", {"content": MESSAGE}),
        ("255", "messages", {"role": "tool", "tool_call_id": ID}),
        ("10,000", "memories", {"text": MEMORY}),
        *(("255", "memories", {field: ID}) for field in ("external_id", "speaker")),
        ("255", "memories", {"labels": [f"run_id={ID}"]}),
        ("16,384", "memories", {"metadata": METADATA}),
    ]
    export = {"format": "recallery-export", "version": 1, "sessions": [{"id": "s"}], "messages": [], "memories": []}
    for _, section, values in table:
        export[section].append(usual[section] | values)

    job = api.load(export)

    assert skips(job) == [limit for limit, _, _ in table]
    assert [(one["id"], one["messages"]) for one in api.get("sessions", user="a").json()["results"]] == [("s", 0)]
    assert api.memories() == []


def test_too_many_fields_in_an_address_get_the_limit_named(api):
    answer = api.get("memories", tag=["a"] * 1_001)

    assert (answer.status_code, "1,000 fields" in answer.json()["error"]["message"]) == (400, True)
