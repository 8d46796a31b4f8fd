"""Two web processes and two clusters on an external PostgreSQL, behind PgBouncer, with Redis or Valkey."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import pytest
import redis
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.drill.arrangement import missing_programs
from benchmarks.drill.audit import unfinished_jobs
from benchmarks.drill.run import prepared
from benchmarks.drill.traffic import Write
from benchmarks.harness import ask
from benchmarks.installation import eventually
from benchmarks.stub import Stream
from tests.support import needs

REQUESTS_A_MINUTE = 1_000


@pytest.fixture(scope="module")
def drill():
    needs(missing_programs())
    with prepared(
        RECALLERY_METRICS_TOKEN="scrape-me",
        RECALLERY_MAX_REQUESTS_PER_MINUTE=str(REQUESTS_A_MINUTE),
        RECALLERY_DRAIN_SECONDS="1",
    ) as drill:
        yield drill


def post(drill, web, route, **body):
    return ask(drill.arrangement.webs[web].port, drill.keys[0], "POST", f"/api/v1/{route}", body)


def scraped(drill, name, **labels):
    parts = [*drill.arrangement.webs, *drill.arrangement.clusters]
    texts = [ask(part.port, "scrape-me", "GET", "/metrics")[1] for part in parts]
    samples = [one for text in texts for family in text_string_to_metric_families(text) for one in family.samples]
    return sum(one.value for one in samples if one.name == name and labels.items() <= one.labels.items())


def test_what_one_web_process_stores_a_cluster_learns_and_the_other_recalls(drill):
    post(drill, 0, "messages", user="a", session="s", messages=[{"role": "user", "content": "I keep bees."}])
    post(drill, 1, "sessions/end", user="a", session="s")

    eventually(lambda: post(drill, 1, "recall", user="a", query="bees", kinds=["semantic"])[1]["results"])

    assert eventually(lambda: scraped(drill, "recallery_verdicts_total", verdict="add")) == 1
    assert scraped(drill, "recallery_model_tokens_total", kind="prompt") == 70
    assert scraped(drill, "recallery_stage_seconds_count", work="recall", stage="gather") >= 1
    assert scraped(drill, "recallery_requests_total", route="/api/v1/messages", status="201") == 1
    assert ask(drill.arrangement.clusters[0].port, drill.keys[0], "GET", "/api/v1/agents")[0] == 404


def test_doctor_finds_it_sound_and_notices_another_secret_key(drill):
    with ThreadPoolExecutor() as pool:
        astray = pool.submit(drill.arrangement.run, "doctor", SECRET_KEY="another")
        sound = drill.arrangement.run("doctor")

    assert (sound.returncode, "behind a pooler" in sound.stdout) == (0, True), sound.stdout
    assert (astray.result().returncode, "with this SECRET_KEY" in astray.result().stdout) == (1, True)


def test_web_processes_share_the_count_of_requests(drill):

    post(drill, 0, "recall", user="a", query="bees")
    with redis.Redis(port=drill.arrangement.cache.port) as cache:

        def refused_by_the_other():
            post(drill, 0, "recall", user="a", query="bees")
            for counter in cache.keys("*requests:*"):
                cache.set(counter, REQUESTS_A_MINUTE, keepttl=True)
            return post(drill, 1, "recall", user="a", query="bees")[0] == 429

        assert refused_by_the_other() or refused_by_the_other()  # the minute may turn
        cache.flushdb()


def test_a_requests_id_reaches_its_answer_and_the_log_of_its_job(drill):
    def lines():
        found = [json.loads(line) for line in drill.arrangement.logs().splitlines() if '"trace-7"' in line]
        return found if len({line["process"] for line in found}) == 2 else None

    post(drill, 0, "messages", user="ana", session="t", messages=[{"role": "user", "content": "I play golf."}])
    answer = httpx2.post(
        f"http://127.0.0.1:{drill.arrangement.webs[0].port}/api/v1/sessions/end",
        json={"user": "ana", "session": "t"},
        headers={"Authorization": f"Bearer {drill.keys[0]}", "X-Request-ID": "trace-7"},
        trust_env=False,
    )

    assert answer.headers["X-Request-ID"] == "trace-7"
    assert {line.get("route") or line.get("job") for line in eventually(lines)} == {
        "/api/v1/sessions/end",
        "consolidate",
    }


def test_a_stopping_web_process_says_so_and_finishes_its_stream(drill):
    web, begun, go_on, usual = drill.arrangement.webs[0], threading.Event(), threading.Event(), drill.models.stub.chat

    def tokens():
        begun.set()
        go_on.wait(60)
        yield "The end."

    drill.models.stub.chat = lambda request: Stream(tokens()) if request.get("stream") else usual(request)
    with ThreadPoolExecutor() as pool:
        stream = pool.submit(post, drill, 0, "chat", user="b", session="s", message="Tell me a story.", stream=True)
        assert begun.wait(60)
        web.process.terminate()
        eventually(lambda: ask(web.port, "", "GET", "/readyz") == (503, {"status": "stopping"}))
        eventually(lambda: not web.is_listening())
        go_on.set()

    assert "event: done" in stream.result()[1]
    assert web.process.wait(30) == 0
    drill.arrangement.start_parts(web)


def test_nothing_acknowledged_is_lost_doubled_or_brought_back_by_faults(drill):
    faults = [name for name in drill.faults(0).by_name() if "all of" not in name and name != "the model hangs"]

    drill.suffer(faults, clients=3, seconds=0.2)

    assert scraped(drill, "recallery_provider_errors_total", provider="embedding endpoint", reason="429")
    with drill.arrangement.superuser() as database:

        def settled():
            """As if the leases and the minute between sweeps had passed."""
            for table in ("memory_consolidationrun", "memory_importjob"):
                database.execute(f"UPDATE {table} SET due_at = now() WHERE finished_at IS NULL")
            sweep = "from django_q.tasks import async_task; async_task('memory.tasks.sweep')"
            assert drill.arrangement.run("shell", "-c", sweep).returncode == 0
            with suppress(AssertionError):  # sweeping without pause would take the workers' processor
                return eventually(lambda: not unfinished_jobs(database), 8)

        eventually(settled, 240)
    assert {name: found for name, found in drill.findings().items() if found} == {}
    assert any(write.forgotten for write in drill.ledger.writes)


def test_the_audit_notices_what_it_looks_for(drill):
    body = {"user": "c", "messages": [{"role": "user", "content": "I own zqtwicetwice."}]}
    for session in "12":
        post(drill, 0, "messages", session=session, **body)
    drill.ledger.writes += [Write("messages", {}, "zqnevernever"), Write("messages", {}, "zqtwicetwice", True)]

    findings = drill.findings()

    assert "zqnevernever" in findings["Acknowledged writes lost"]
    assert "zqtwicetwice" in {*findings["Duplicates"]} & {*findings["Forgotten texts in any table"]}
