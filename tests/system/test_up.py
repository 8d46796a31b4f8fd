import re
import socket
from pathlib import Path

import psutil
import pytest

from benchmarks.installation import PROXIES, alive, eventually, kill
from tests.homes import prepared
from tests.support import as_superuser


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture
def offline(closed_port):
    return dict.fromkeys(PROXIES, f"http://127.0.0.1:{closed_port}") | {"NO_PROXY": "", "no_proxy": ""}


def says(result, advice):
    return result.returncode == 1 and advice in result.stderr and "Traceback" not in result.stderr


def test_it_remembers_across_ctrl_c_an_offline_start_and_kill_9(installation, offline):
    def remembers():
        return "Biscuit" in installation.post("chat", user="a", message="What is my dog called?")["reply"]

    installation.create_key()
    installation.start()
    installation.post("chat", user="a", message="My dog is called Biscuit.")
    assert remembers()
    assert "Biscuit" in installation.run("recall", "dog", "--user=a").stdout
    listening = {c.laddr.ip for c in psutil.Process(installation.process.pid).net_connections() if c.status == "LISTEN"}
    assert listening == {"127.0.0.1"}
    assert installation.stop() == 0
    assert alive(installation.seen) == []
    assert "Traceback" not in installation.output
    assert installation.home.stat().st_mode & 0o077 == 0

    installation.start(**offline)
    assert remembers()
    kill([psutil.Process(installation.process.pid), *installation.family()])

    installation.start(port=installation.port)
    assert remembers()
    installation.family()
    installation.process.kill()
    eventually(lambda: not alive(installation.seen))
    assert "Biscuit" in installation.run("recall", "dog", "--user=a").stdout
    assert not (installation.home / "postgres/data/postmaster.pid").exists()


def test_temporary_keeps_nothing(installation):
    installation.start("--temporary")
    installation.key = re.search(r"API key: (\S+)", installation.output)[1]
    installation.post("memories", user="a", text="Likes tea")
    data = Path(re.search(r"Data: (.*) \(deleted", installation.output)[1])
    assert data.exists()

    installation.stop()

    assert not data.exists()
    assert not installation.home.exists()
    assert alive(installation.seen) == []


def test_a_busy_port_gets_advice(installation):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert says(installation.run("up", "--port", busy.getsockname()[1]), "choose another with --port")


def test_a_failed_download_gets_advice(installation, offline, tmp_path):
    prepared(installation.home)
    no_programs = installation.run("up", "--port=0", RECALLERY_DOWNLOADS=str(tmp_path / "empty"), **offline)
    no_model = installation.run("up", "--port=0", RECALLERY_EMBEDDING_MODEL="recallery/absent", **offline)

    assert says(no_programs, "Check the network"), no_programs.stderr
    assert says(no_model, "Check the network"), no_model.stderr


def test_a_bad_setting_or_database_gets_advice(installation, closed_port, database, settings):
    def up(**environment):
        return installation.run("up", "--port=0", **environment)

    unreachable = up(DATABASE_URL=f"postgres://me:hunter2@127.0.0.1:{closed_port}/memory")
    assert says(unreachable, "Check DATABASE_URL")
    assert "hunter2" not in unreachable.stderr
    assert says(up(DATABASE_URL="sqlite:///memory.db"), "DATABASE_URL must look like")
    assert says(up(RECALLERY_PORT="eighty"), "RECALLERY_PORT must be a number")
    for name, wrong in (("RECALLERY_HTTPS", "ture"), ("RECALLERY_DATABASE_POOL_SIZE", "0"), ("CACHE_URL", "foo")):
        assert says(up(**{name: wrong}), f"{name} must")
    assert says(up(BROKER_URL="redis://127.0.0.1:abc/1"), "BROKER_URL must look like")

    with as_superuser() as server:
        server.execute("CREATE DATABASE bare OWNER recallery")
        url = f"postgres://recallery@/bare?host={settings.DATABASES['default']['HOST']}"
        assert says(up(DATABASE_URL=url), "CREATE EXTENSION vector")
        with as_superuser("bare") as bare:
            bare.execute("CREATE EXTENSION vector")
        assert installation.run("create_key", DATABASE_URL=url).stdout.startswith("rcl_")
        server.execute("DROP DATABASE bare")
