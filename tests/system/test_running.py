import http.client
import json
import subprocess
import sys

import pytest

from benchmarks.installation import alive, eventually


def test_a_chunked_body_is_read_whole(running):
    body = json.dumps({"user": "a", "text": "Likes tea"}).encode()

    assert running.request("POST", "/api/v1/memories", iter([body[:9], body[9:]]))[0] == 201


@pytest.mark.parametrize("chunked", [False, True])
def test_an_oversized_body_is_refused(running, chunked):
    connection = http.client.HTTPConnection("127.0.0.1", running.port)
    connection.request("POST", "/api/v1/memories", iter([b" " * 2**20] * 11) if chunked else b" " * (11 * 2**20))

    response = connection.getresponse()

    assert response.status == 413
    assert "10,485,760" in json.load(response)["error"]["message"]
    connection.close()


def test_an_encoded_slash_is_part_of_an_id(running):
    running.post("users", id="slash")

    assert running.request("DELETE", "/api/v1/users/slash%2F")[0] == 404
    assert running.request("GET", "/api/v1/users/slash/")[0] == 200


def test_connections_are_shared_out_among_the_web_processes(running):
    web = running.child("web")
    clients = [http.client.HTTPConnection("127.0.0.1", running.port) for _ in range(24)]
    for client in clients:
        client.request("GET", "/healthz")
        client.getresponse().read()

    held = [sum(one.status == "ESTABLISHED" for one in process.net_connections()) for process in (web, *web.children())]

    assert len(held) == 2 and min(held) > 0
    for client in clients:
        client.close()


def test_the_sign_in_limit_is_exact_across_them(running):
    token = "a" * 32
    headers = {"Cookie": f"recallery_csrf={token}", "Content-Type": "application/x-www-form-urlencoded"}
    clients = [http.client.HTTPConnection("127.0.0.1", running.port) for _ in range(12)]
    for client in clients:
        client.request("POST", "/accounts/login/", f"username=x&password=y&csrfmiddlewaretoken={token}", headers)

    assert sum(b"Too many attempts" not in client.getresponse().read() for client in clients) == 5
    for client in clients:
        client.close()


def test_all_web_processes_are_restarted_when_one_dies(running):
    first = running.child("web")

    first.children()[0].kill()

    eventually(lambda: running.child("web") not in (None, first) and running.is_healthy())
    assert len(running.child("web").children()) == 1


@pytest.mark.parametrize("role", ["web", "worker", "postgres"])
def test_a_child_that_dies_is_restarted(running, role):
    running.post("memories", user="a", text="Keeps bees")
    victim = running.child(role)
    its_own = victim.children(recursive=True)

    victim.kill()

    eventually(lambda: running.child(role) not in (None, victim) and not alive(its_own) and running.is_healthy())
    for _ in range(12):  # each web process had connections of its own
        assert running.post("recall", user="a", query="bees")["results"][0]["text"] == "Keeps bees"


@pytest.mark.parametrize("chunked", [False, True])
def test_an_upload_may_be_larger_than_a_body_and_the_worker_imports_it(running, chunked):
    pieces = [b"[", *[b" " * 2**20] * 11, b'{"role": "user", "content": "I keep bees."}]']
    route = f"/api/v1/imports?user=large-{chunked}"

    status, reply = running.request("POST", route, iter(pieces) if chunked else b"".join(pieces))

    assert status == 202
    eventually(lambda: "succeeded" in running.request("GET", f"/api/v1/imports/{json.loads(reply)['id']}")[1])
    assert "I keep bees." in running.request("GET", f"/api/v1/export?user=large-{chunked}&format=markdown")[1]


def test_only_a_good_key_may_send_that_much(running):
    connection = http.client.HTTPConnection("127.0.0.1", running.port)
    connection.request("POST", "/api/v1/imports?user=a", b" " * (11 * 2**20), {"Authorization": "Bearer wrong"})

    assert connection.getresponse().status == 413
    connection.close()


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere each worker loads its own.")
@pytest.mark.parametrize(("threads", "is_loaded"), [("1", True), ("2", False)])
def test_the_cluster_loads_the_embedder_before_it_forks_only_if_that_starts_no_thread(running, threads, is_loaded):
    script = """
import psutil
from memory.recall.warmup import get_embedder, warm_up
warm_up(before_fork=True)
print(get_embedder()._model is not None, psutil.Process().num_threads())
"""
    result = running.run("shell", "-v0", "-c", script, RECALLERY_MODEL_THREADS=threads, OPENBLAS_NUM_THREADS="1")
    assert result.stdout.split() == [str(is_loaded), "1"], result.stderr


def test_onnx_runtime_keeps_no_device_id_to_report_with(running, tmp_path):
    bare = {name: value for name, value in running.environment.items() if name.startswith(("RECALLERY_", "PATH"))}
    script = "from memory.reader.networks import load_networks; load_networks()"

    subprocess.run([*running.program, "shell", "-v0", "-c", script], env=bare | {"HOME": str(tmp_path)}, check=True)

    assert not list(tmp_path.rglob("deviceid"))
