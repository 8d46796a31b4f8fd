import os
import re
import subprocess
import sys
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from agents.scope import all_tenants
from benchmarks.installation import ROOT
from memory.models import ConsolidationRun


def test_metrics_are_off_without_a_token_and_no_api_key_opens_them(api, client, settings):
    def scrape(token):
        return client.get("/metrics", headers={"Authorization": f"Bearer {token}"}).status_code

    assert scrape("") == 404
    settings.METRICS_TOKEN = "scrape-me"

    assert [scrape(token) for token in ("", api.key, "scrape-mé", "scrape-me")] == [401, 401, 401, 200]


def test_metrics_show_the_queues_depth_and_age_and_no_ones_words(api, client, settings):
    settings.METRICS_TOKEN = "scrape-me"
    api.say("I keep quokkas.", user="quokka-fan")
    api.ok("sessions/end", user="quokka-fan", session="s")
    with all_tenants("sweep"):
        ConsolidationRun.objects.update(due_at=timezone.now() - timedelta(hours=1))

    text = client.get("/metrics", headers={"Authorization": "Bearer scrape-me"}).text

    assert 'recallery_queue_depth{work="consolidation"} 1.0' in text
    assert 'recallery_wake_ups{lane="prompt"} 1.0' in text
    assert float(re.search(r'recallery_queue_age_seconds{work="consolidation"} (\S+)', text)[1]) >= 3_600
    assert "quokka" not in text and "acme" not in text


def test_probes_alone_answer_over_plain_http_at_any_address(database, client, settings):
    settings.SECURE_SSL_REDIRECT = True

    assert [client.get(path, headers={"Host": "10.1.2.3"}).status_code for path in ("/healthz", "/readyz/")] == [
        200
    ] * 2
    assert client.get("/api/docs", headers={"Host": "10.1.2.3"}).status_code == 400
    assert client.get("/api/docs").status_code == 301


def test_a_read_only_database_is_not_ready(database, client):
    connection.cursor().execute("SET default_transaction_read_only = on")
    try:
        answer = client.get("/readyz")
    finally:
        connection.close()

    assert (answer.status_code, answer.json()) == (503, {"status": "database read-only"})


@pytest.mark.slow
def test_the_documented_production_settings_pass_djangos_deployment_checks(database):
    documented = dict(re.findall(r"^(RECALLERY_\w+)=(.+)", (ROOT / "deploy/production.env").read_text(), re.M))
    environment = os.environ | documented | {"DJANGO_SETTINGS_MODULE": "config.settings"}
    command = [sys.executable, ROOT / "manage.py", "check", "--deploy", "--fail-level=WARNING"]

    result = subprocess.run(command, env=environment, capture_output=True, text=True)

    assert (result.returncode, result.stdout) == (0, "System check identified no issues (0 silenced).\n"), result.stderr


def test_health_is_degraded_while_the_cache_and_broker_are_down(database, client, cache_server, settings):
    settings.CACHE_URL = settings.BROKER_URL = cache_server.url
    assert client.get("/healthz").json() == {"status": "ok"}

    cache_server.kill()
    cache_server.wait()

    assert client.get("/healthz").json() == {"status": "degraded", "failing": ["cache", "broker"]}
    assert client.get("/readyz").status_code == 200
