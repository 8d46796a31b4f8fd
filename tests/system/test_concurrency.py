"""Real processes: the cluster, a second process beside it, and a small connection pool."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg

from benchmarks.installation import eventually
from config.postgres.address import socket_folder
from tests.homes import prepared

HOBBIES = "chess golf poker tennis rugby darts hockey bridge squash polo".split()
FOODS = "olives figs plums leeks dates kale rice beans corn peas".split()


def test_two_workers_learn_twenty_facts_about_one_entity(installation):
    prepared(installation.home)
    installation.create_key()
    installation.start(RECALLERY_WORKERS="2")

    def get(route):
        return json.loads(installation.request("GET", f"/api/v1/{route}")[1])["results"]

    for session, text in enumerate([*(f"plays {hobby}" for hobby in HOBBIES), *(f"likes {food}" for food in FOODS)]):
        where = {"user": "a", "session": str(session)}
        installation.post("messages", **where, messages=[{"role": "user", "content": f"My friend Mira {text}."}])
        installation.post("sessions/end", **where)
    eventually(lambda: len(get("runs?user=a&status=succeeded")) == 20)

    assert len(get("memories?user=a&kind=semantic")) == 20
    assert len(get("entities?user=a&entity=Mira")) == 1


def test_a_slow_model_holds_no_connection(installation, stub):
    arrived, release, answer = threading.Semaphore(0), threading.Event(), stub.embeddings
    stub.embeddings = lambda request: (arrived.release(), release.wait(60), answer(request))[2]
    prepared(installation.home)
    installation.create_key()
    installation.start(
        RECALLERY_DATABASE_POOL_SIZE="2", RECALLERY_EMBEDDER="openai", RECALLERY_EMBEDDING_BASE_URL=stub.url
    )

    with ThreadPoolExecutor(4) as pool:
        adds = [pool.submit(installation.post, "memories", user=hobby, text=f"Plays {hobby}") for hobby in HOBBIES[:4]]
        try:
            assert all(arrived.acquire(timeout=60) for _ in adds)
            assert installation.request("GET", "/api/v1/memories?user=a")[0] == 200
            with psycopg.connect(host=str(socket_folder(installation.home)), user="postgres") as server:
                held = "SELECT FROM pg_stat_activity WHERE state = 'idle in transaction' AND query ~ 'memory_|agents_'"
                assert server.execute(held).rowcount == 0
        finally:
            release.set()

    assert len({add.result()["id"] for add in adds}) == 4
