"""Unmodified clients against one running server."""

import asyncio
import os
import sys
import tempfile
from uuid import uuid4

import httpx2
import openai
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from benchmarks.installation import Installation
from tests.homes import prepared

# Mem0's client reads these as it is imported.
assert "mem0" not in sys.modules
MEM0_FOLDER = tempfile.TemporaryDirectory()
os.environ.update(MEM0_TELEMETRY="false", MEM0_DIR=MEM0_FOLDER.name)


class Server(Installation):
    def openai(self, key=None, **options):
        return openai.OpenAI(base_url=f"{self.url}/openai/v1", api_key=key or self.key, max_retries=0, **options)

    def mem0(self, key=None, kind="MemoryClient"):
        import mem0

        return getattr(mem0, kind)(api_key=key or self.key, host=f"{self.url}/mem0")

    def native(self, key=None):
        return httpx2.Client(base_url=f"{self.url}/api/v1/", headers={"Authorization": f"Bearer {key or self.key}"})

    def key_for(self, user, scopes=("read", "write", "erase")):
        self.request("POST", "/api/v1/users", {"id": user})
        return self.post("keys", user=user, scopes=list(scopes))["key"]

    async def over_mcp(self, key, work, **headers):
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}", **headers}, timeout=60) as http,
            Client(streamable_http_client(f"{self.url}/mcp", http_client=http)) as client,
        ):
            return await work(client)

    def tool(self, key, name, headers=None, **arguments):
        return asyncio.run(self.over_mcp(key, lambda client: client.call_tool(name, arguments), **headers or {}))


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(prepared(tmp_path_factory.mktemp("home"))) as server:
        server.start(RECALLERY_ALLOW_PRIVATE_URLS="true", RECALLERY_MAX_REQUESTS_PER_MINUTE="100000")
        server.create_key()
        yield server


@pytest.fixture
def user():
    return uuid4().hex
