import gc
import subprocess
import tempfile
from pathlib import Path

import hypothesis
import onnxruntime
import pytest
import redis
from django.conf import settings as django_settings
from django.contrib.auth.models import User
from django.core.cache import caches

from agents.base import breaker
from agents.jobs.brokers import RedisBroker
from agents.models import Membership
from agents.providers.embeddings import get_embedder
from agents.providers.rerankers import get_reranker
from agents.runtime import caching, counters
from agents.scope import all_tenants
from benchmarks.drill.arrangement import find_program
from benchmarks.installation import eventually
from benchmarks.stub import Raw, Stub
from config.installation.database import open_database
from tests.homes import prepared
from tests.support import Api, as_superuser, needs

hypothesis.settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=150)
hypothesis.settings.load_profile("quick")

gc.set_threshold(50_000)

KEPT_TABLES = {"django_migrations", "django_content_type", "auth_permission"}


def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.startswith(("tests/system/", "tests/clients/")):  # they start real servers
            item.add_marker(pytest.mark.slow)
    # The long files go first, so that neither worker is left to finish one alone.
    items.sort(key=lambda item: not item.nodeid.startswith(("tests/system/", "tests/clients/")))
    gc.freeze()  # or every full collection would walk all the modules and tests


@pytest.fixture(scope="session", autouse=True)
def networks_read_each_text_once():
    """Hundreds of tests say the same few sentences. The product caches none, since forgetting could not reach them."""
    run, answers, room = onnxruntime.InferenceSession.run, {}, 600_000_000  # bytes

    def remembering(session, names, inputs, *options):
        nonlocal room
        key = (session._model_path, *((array.shape, hash(array.tobytes())) for array in inputs.values()))
        if key in answers:
            return [array.copy() for array in answers[key]]
        answered = run(session, names, inputs, *options)
        if (room := room - sum(array.nbytes for array in answered)) > 0:
            answers[key] = [array.copy() for array in answered]
        return answered

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(onnxruntime.InferenceSession, "run", remembering)
        yield


@pytest.fixture(scope="session")
def embedded_database(django_db_blocker):
    """The application's own server and role. Tests commit for real, as row-level scopes and locks need."""
    prepared(django_settings.HOME)
    with django_db_blocker.unblock(), open_database(), as_superuser() as superuser:
        superuser.execute("ALTER SYSTEM SET fsync = off")
        superuser.execute("SELECT pg_reload_conf()")
        superuser.execute("SET session_replication_role = replica")  # delete in any order
        yield superuser


@pytest.fixture
def database(embedded_database):
    tables = {
        row[0] for row in embedded_database.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    }
    embedded_database.execute("".join(f"DELETE FROM {table};" for table in tables - KEPT_TABLES))
    for cache in caches.all():
        cache.clear()
    counters._database.cache_clear()
    caching.breaker.failed_at = RedisBroker.breaker.failed_at = None


@pytest.fixture
def api(database):
    return Api()


@pytest.fixture
def outsider(database):
    return Api("rival")


@pytest.fixture
def stub():
    stub = Stub()
    yield stub
    stub.close()


@pytest.fixture
def model(stub, settings):
    settings.OPENAI_BASE_URL, settings.OPENAI_API_KEY, settings.CHAT_MODEL = stub.url, "chat-key", "scripted"
    return stub


@pytest.fixture
def use_embedder(stub, settings):
    """Switch to the stub's embeddings under a given model name, or with None back to the local model."""

    def switch(name="words"):
        settings.EMBEDDER, settings.EMBEDDING_MODEL = ("openai", name) if name else ("local", "")
        settings.EMBEDDING_BASE_URL = stub.url
        get_embedder.cache_clear()
        return stub

    yield switch
    get_embedder.cache_clear()


@pytest.fixture
def use_reranker(settings):
    def switch(kind, **options):
        settings.RERANKER = kind
        for name, value in options.items():
            setattr(settings, f"RERANKER_{name.upper()}", value)
        get_reranker.cache_clear()

    yield switch
    get_reranker.cache_clear()


@pytest.fixture
def keywords_only(use_embedder):
    use_embedder().embeddings = Raw({}, 500)


@pytest.fixture
def cache_server(settings, monkeypatch):
    program = find_program("valkey-server", "redis-server")
    needs([] if program else ["valkey-server or redis-server"])
    monkeypatch.setattr(breaker, "REST_SECONDS", 0)
    with tempfile.TemporaryDirectory() as folder:
        address = Path(folder, "socket")
        command = [program, "--port", "0", "--unixsocket", address, "--save", ""]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
            eventually(address.exists)
            server.url, server.client = f"unix://{address}", redis.Redis(unix_socket_path=str(address))
            backend = {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": server.url}
            settings.CACHES = settings.CACHES | {"default": backend}
            yield server
            server.kill()


@pytest.fixture
def member(api):
    def create(name, role="member", tenant=None, **flags):
        account = User.objects.create_user(name, **flags)
        with all_tenants("sweep"):
            Membership.objects.create(tenant=tenant or api.tenant, account=account, role=role)
        return account

    return create


@pytest.fixture
def me(member, client):
    """The id under which the signed-in member is remembered."""
    client.force_login(account := member("ana"))
    return f"account:{account.pk}"
