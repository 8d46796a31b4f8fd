import json
import os
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import psycopg
import pytest
from asgiref.sync import async_to_sync
from django.conf import settings
from django.db import connection
from django.test import Client
from django.utils.module_loading import import_string
from django_q.models import OrmQ, Task

from agents.access.keys import create_key
from agents.access.tenants import ensure_tenant


class Api:
    """A client of the REST API, with a key of its own."""

    def __init__(self, tenant="acme", **key):
        self.tenant = ensure_tenant(tenant)
        self.key = create_key(self.tenant, **key)

    def request(self, method, route, body=None, **query):
        data = body if isinstance(body, bytes) else "" if body is None else json.dumps(body)
        path = route if route.startswith("http") else f"/api/v1/{route}"
        headers = {"Authorization": f"Bearer {self.key}"}
        return Client().generic(method, path, data, "application/json", headers=headers, query_params=query or None)

    def get(self, route, **query):
        return self.request("GET", route, **query)

    def delete(self, route, **query):
        return self.request("DELETE", route, **query)

    def post(self, route, **body):
        return self.request("POST", route, body)

    def patch(self, route, **body):
        return self.request("PATCH", route, body)

    def ok(self, route, **body):
        response = self.post(route, **body)
        assert response.status_code in (200, 201), response.content
        return response.json()

    def say(self, *messages, user="a", session="s", **fields):
        messages = [{"role": "user"} | ({"content": item} if isinstance(item, str) else item) for item in messages]
        return self.ok("messages", user=user, session=session, messages=messages, **fields)

    def remember(self, text, user="a", **fields):
        return self.ok("memories", user=user, text=text, **fields)

    def end(self, session="s", user="a", **fields):
        return self.ok("sessions/end", user=user, session=session, wait=True, **fields)["run"]

    def learn(self, *messages, user="a", **fields):
        """Say the messages in a new session, end it, and return its run in full."""
        session = uuid4().hex
        self.say(*messages, user=user, session=session, **fields)
        return self.get(f"runs/{self.end(session, user, **fields)['id']}").json()

    def facts(self, user="a", **query):
        return self.memories(user, kind=["semantic", "episodic", "procedural"], **query)

    def recall(self, query, user="a", **fields):
        return self.ok("recall", user=user, query=query, **fields)["results"]

    def memories(self, user="a", **query):
        response = self.get("memories", user=user, **{"limit": 200} | query)
        assert response.status_code == 200, response.content
        return response.json()["results"]

    def upload(self, content, user="a", wait=True, **options):
        body = (
            content
            if isinstance(content, bytes)
            else (content if isinstance(content, str) else json.dumps(content)).encode()
        )
        return self.request("POST", "imports", body, user=user, wait=wait, **options)

    def load(self, content, user="a", **options):
        job = self.upload(content, user, **options).json()
        assert job.get("status") == "succeeded", job
        return job | {"skipped": self.get(f"imports/{job['id']}/skipped", limit=200).json()["results"]}

    def export(self, user="a", format="json"):
        response = self.get("export", user=user, format=format)
        assert response.status_code == 200, response.content

        async def read():
            return b"".join([block async for block in response.streaming_content])

        return async_to_sync(read)().decode()

    def transcript(self, user="a", session="s"):
        return [message["content"] for message in self.get("messages", user=user, session=session).json()["results"]]


def needs(missing):
    if missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"Needs {' and '.join(missing)}.")


def texts(memories):
    return [memory["text"] for memory in memories]


def as_superuser(database="recallery"):
    host = settings.DATABASES["default"]["HOST"]
    return psycopg.connect(host=host, user="postgres", dbname=database, autocommit=True)


def tables_holding(marker):
    """Every table with the marker anywhere in any row, whatever the tenant: as text, as bytes or in a pickle."""
    with as_superuser() as database:
        tables = [row[0] for row in database.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")]
        search = 'SELECT FROM "{}" AS t WHERE strpos(lower(t::text), %s) > 0 OR strpos(t::text, %s) > 0'
        forms = [marker.lower(), marker.encode().hex()]
        found = {table for table in tables if database.execute(search.format(table), forms).rowcount}
    queued = {
        "django_q_ormq": [row.task for row in OrmQ.objects.all()],
        "django_q_task": list(Task.objects.values_list("args", "kwargs", "result")),
    }
    return sorted(found | {table for table, rows in queued.items() if marker.lower() in repr(rows).lower()})


def at_once(*calls):
    def run(call):
        try:
            return call()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


def verdicts(run):
    return [decision["verdict"] for decision in run["decisions"]]


def run_jobs():
    """What the cluster does with the queue."""
    while queued := OrmQ.objects.order_by("pk").first():
        import_string(queued.func())(*queued.args())
        queued.delete()
