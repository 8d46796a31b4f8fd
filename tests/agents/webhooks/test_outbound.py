"""Webhooks and tenants' providers. Nothing here connects to anything but its own loopback server."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.utils import timezone
from standardwebhooks import Webhook as Verifier

from agents.base.outbound import is_public
from agents.models import Delivery
from agents.scope import all_tenants
from agents.webhooks.sending import wake_due
from benchmarks.stub import Stub
from tests.support import run_jobs, tables_holding


@pytest.fixture
def receiver(settings):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.received.append((self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers)))
            self.send_response(server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    settings.ALLOW_PRIVATE_URLS = True
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.received, server.status, server.url = [], 204, f"http://127.0.0.1:{server.server_port}/"
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def log(api, webhook):
    return api.get(f"webhooks/{webhook['id']}/deliveries").json()["results"]


def test_every_change_is_signed_and_carries_no_text(api, outsider, receiver):
    webhook = api.ok("webhooks", url=receiver.url)
    outsider.remember("I ski")
    api.learn("I live in Graz.", user="quokka")
    api.learn("I moved to Linz.", user="quokka")
    key = api.facts("quokka")[0]["id"]
    api.patch(f"memories/{key}", pinned=True)
    run_jobs()  # forgetting drops what is still waiting
    api.ok("forget", user="quokka", ids=[key])
    run_jobs()
    api.ok("erase", user="quokka")
    run_jobs()

    events = [Verifier(webhook["secret"]).verify(*request) for request in receiver.received]
    changes = {f"memory.{change}" for change in ("added", "updated", "superseded", "forgotten")}
    assert {event["type"] for event in events} == changes | {"run.finished", "user.erased"}
    assert {event["data"]["user"] for event in events} == {"quokka"}
    assert "Linz" not in str(events)
    assert tables_holding("quokka") == tables_holding(webhook["secret"]) == []


def test_a_failure_is_logged_and_retried_later_under_the_same_id(api, receiver):
    webhook, receiver.status = api.ok("webhooks", url=receiver.url, events=["memory.added"]), 500
    api.remember("I ski")
    run_jobs()
    assert [(one["status"], one["answer"], one["attempts"]) for one in log(api, webhook)] == [("waiting", 500, 1)]

    receiver.status = 200
    with all_tenants("sweep"):
        Delivery.objects.update(due_at=timezone.now())
    wake_due()
    run_jobs()

    assert [(one["status"], one["attempts"]) for one in log(api, webhook)] == [("delivered", 2)]
    assert len({headers["webhook-id"] for _, headers in receiver.received}) == 1


def test_only_public_addresses_count_as_public():
    private = ["127.0.0.1", "10.0.0.1", "169.254.0.1", "100.64.0.1", "0.0.0.0", "::1", "fd00::1", "::ffff:10.0.0.1"]

    assert list(filter(is_public, [*private, "64:ff9b::a00:1", "224.0.0.1", "8.8.8.8"])) == ["8.8.8.8"]


def test_a_private_address_is_refused_when_saved_and_when_connecting(api, receiver, settings):
    webhook = api.ok("webhooks", url=receiver.url, events=["memory.added"])
    settings.ALLOW_PRIVATE_URLS = False

    api.remember("I ski")
    run_jobs()

    assert (receiver.received, "private address" in log(api, webhook)[0]["error"]) == ([], True)
    for host in ("127.0.0.1", "localhost", "2130706433"):
        url = receiver.url.replace("127.0.0.1", host)
        assert api.post("webhooks", url=url).status_code == 400
        assert api.post("agents", name="own", provider_url=url, chat_model="m").status_code == 400


def test_a_redirect_is_not_followed(api, receiver, settings, monkeypatch):
    webhook, receiver.status = api.ok("webhooks", url=receiver.url, events=["memory.added"]), 307
    settings.ALLOW_PRIVATE_URLS = False
    monkeypatch.setattr("agents.base.outbound.is_public", lambda address: address == "127.0.0.1")

    api.remember("I ski")
    run_jobs()

    assert (len(receiver.received), log(api, webhook)[0]["answer"]) == (1, 307)


def test_a_tenants_endpoint_gets_its_own_key_or_none_and_never_the_servers(api, model, settings, monkeypatch, request):
    settings.ALLOW_PRIVATE_URLS = True
    monkeypatch.setenv("OPENAI_API_KEY", "chat-key")
    first, second = Stub(), Stub()
    request.addfinalizer(lambda: (first.close(), second.close()))
    agent = api.ok("agents", name="own", provider_url=first.url, provider_key="tenant-key", chat_model="m")

    api.ok("chat", user="a", agent="own", session="s", message="Hello")
    assert (tables_holding("tenant-key"), "tenant-key" in str(agent)) == ([], False)
    api.patch("agents/own", provider_url=second.url)
    api.ok("chat", user="a", agent="own", session="s", message="Again")

    assert (first.headers[0]["Authorization"], model.requests) == ("Bearer tenant-key", [])
    assert not any(key in str(second.headers[0]) for key in ("chat-key", "tenant-key"))
