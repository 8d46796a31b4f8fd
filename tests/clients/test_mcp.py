import asyncio
import json

import psycopg
import pytest
from mcp import Client, MCPError, StdioServerParameters

from config.postgres.address import socket_folder


def test_the_tools_and_the_profile(server, user):
    async def use(client):
        async def call(name, **arguments):
            return (await client.call_tool(name, arguments)).structured_content

        hints = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
        assert {name for name in hints if hints[name].read_only_hint} == {
            "recall",
            "get_context",
            "answer",
            "list_memories",
        }
        assert {name for name in hints if hints[name].destructive_hint} == {"correct_memory", "forget"}
        key = (await call("remember", text="I am allergic to nuts."))["id"]
        await call("correct_memory", id=key, text="I am allergic to kiwis.")
        assert "kiwis" in (await client.read_resource("memory://profile")).contents[0].text
        assert "kiwis" in str(await call("get_context", query="Plan a trip"))
        await call("forget", query="kiwis", dry_run=True)
        assert (await client.call_tool("forget", {"query": "kiwis", "dryRun": True})).is_error
        assert [memory["id"] for memory in (await call("recall", query="allergic"))["memories"]] == [key]
        assert (await call("answer", query="What am I allergic to?"))["memories"][0]["id"] == key
        await call("forget", id=key)
        return await call("list_memories")

    assert asyncio.run(server.over_mcp(server.key_for(user), use))["memories"] == []


def test_a_doubtful_forget_asks_and_then_says_what_went(server, user):
    async def use(client):
        async def call(name, **arguments):
            return (await client.call_tool(name, arguments)).structured_content

        await call("remember", text="I speak Welsh, Czech and Tagalog.")
        asked = await call("forget", query="that I speak Czech")
        done = await call("forget", id=asked["candidates"][0]["id"])
        return asked["went"], done["went"], [memory["text"] for memory in (await call("list_memories"))["memories"]]

    outcome = asyncio.run(server.over_mcp(server.key_for(user), use))

    assert outcome == ([], ["I speak Czech"], ["I speak Welsh and Tagalog."])


def test_clients_at_the_same_time_each_act_as_their_own_key(server, user):
    keys = {name: server.key_for(user + name) for name in ("cello", "oboe", "harp")}

    async def use(name):
        async def work(client):
            await client.call_tool("remember", {"text": f"Owns a {name}"})
            lists = await asyncio.gather(*(client.call_tool("list_memories", {}) for _ in range(5)))
            return {memory["text"] for found in lists for memory in found.structured_content["memories"]}

        return await server.over_mcp(keys[name], work)

    async def use_all():
        return await asyncio.gather(*map(use, keys))

    assert asyncio.run(use_all()) == [{f"Owns a {name}"} for name in keys]


def test_one_users_waiting_writes_leave_threads_for_others(server, user):
    busy, other = server.key_for(user), server.key_for(f"{user} neighbour")

    async def write_much(client):
        return await asyncio.gather(*(client.call_tool("remember", {"text": f"Locker {n}"}) for n in range(45)))

    async def use(holder):
        with holder.transaction():
            holder.execute("SELECT FROM agents_enduser WHERE external_id = %s FOR NO KEY UPDATE", [user])
            writes = asyncio.create_task(server.over_mcp(busy, write_much))
            await asyncio.sleep(3)  # for them to reach the server
            listing = server.over_mcp(other, lambda client: client.call_tool("list_memories", {}))
            listed = await asyncio.wait_for(listing, 20)
        return [result.is_error for result in (listed, *await writes)]

    with psycopg.connect(host=str(socket_folder(server.home)), user="postgres", dbname="recallery") as holder:
        assert asyncio.run(use(holder)) == [False] * 46


def test_keys_and_scopes_hold(server, user):
    reader = server.key_for(user, ["read"])

    def status(key, **headers):
        return server.native(key).post(f"{server.url}/mcp", json={}, headers=headers).status_code

    assert "write" in server.tool(reader, "remember", text="I ski").content[0].text
    assert (status("wrong"), status(server.key), status(reader, **{"X-Recallery-User": "other"})) == (401, 400, 403)


def on_standard_input(server, key, **settings):
    environment = server.environment | {"RECALLERY_API_KEY": key} | settings
    return Client(StdioServerParameters(command=server.program[0], args=[*server.program[1:], "mcp"], env=environment))


def test_standard_input_has_the_limits_of_http(server, user):
    limits = {"RECALLERY_MAX_BODY_BYTES": "1000", "RECALLERY_MAX_REQUESTS_PER_MINUTE": "3"}

    async def use():
        async with on_standard_input(server, server.key_for(user), **limits) as client:
            texts = ["word " * 300, json.loads("[" * 40 + "]" * 40)]
            refusals = [await client.call_tool("remember", {"text": text}) for text in texts]
            return refusals, [await client.call_tool("list_memories", {}) for _ in range(7)]  # a minute may turn

    (large, deep), lists = asyncio.run(use())
    assert "limit of 1,000 bytes" in large.content[0].text
    assert "limit of 32 levels" in deep.content[0].text
    assert lists[0].structured_content["memories"] == []
    assert any(found.is_error and "limit of 3 requests" in found.content[0].text for found in lists)


def test_over_standard_input_until_the_key_is_revoked(server, user):
    server.post("memories", user=user, text="I keep bees.")
    key = server.post("keys", user=user, scopes=["read"])

    async def use():
        async with on_standard_input(server, key["key"]) as client:
            found = await client.call_tool("recall", {"query": "bees"})
            assert found.structured_content["memories"][0]["text"] == "I keep bees."
            assert (await client.read_resource("memory://profile")).contents[0].text
            server.request("DELETE", f"/api/v1/keys/{key['id']}")
            assert "revoked" in (await client.call_tool("recall", {"query": "bees"})).content[0].text
            with pytest.raises(MCPError, match="revoked"):
                await client.read_resource("memory://profile")

    asyncio.run(use())
