"""The checks of `doctor`. Each returns what it found, or raises with the cure."""

import secrets
import shutil
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta

from django.apps import apps
from django.conf import settings
from django.db import connection
from django.utils import timezone
from django_q.models import OrmQ, Schedule, Task
from django_q.tasks import async_task

from agents.errors import ProviderError
from agents.jobs.brokers import LIVE, PostgresBroker, RedisBroker, broker_for
from agents.models import Agent, Tenant, TenantOwned
from agents.providers.embeddings import embed
from agents.providers.rerankers import get_reranker, rerank
from agents.providers.trial import try_language_models
from agents.runtime import caching
from agents.runtime.checks import check_role_obeys_policies
from agents.runtime.other_roles import tables_open_to_other_roles
from agents.scope import POLICY, all_tenants, isolate
from config.installation.database import check_pgvector, is_behind_pooler, pending_migrations
from config.installation.secret_key import check_secret_key
from memory.models import ConsolidationRun, RunStatus
from memory.store.vectors import count_waiting, has_vectors_of_another_model
from memory.tasks import SCHEDULES

LOW_DISK_BYTES = 512 * 1024**2
PING_SECONDS = 10.0
SCHEDULE_PATIENCE = timedelta(minutes=3)
START_WORKER = "Start `recallery up` or `up --worker`"


class Failure(Exception):
    pass


class Concern(Exception):
    """Worth a look, but no reason to fail."""


def _value(sql: str) -> str:
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return str(cursor.fetchone()[0])


def database() -> str:
    version = _value("SHOW server_version").split()[0]
    if int(_value("SHOW server_version_num")) < 150_000:
        raise Failure(f"PostgreSQL {version} is too old. Upgrade it to 15 or newer.")
    if _value("SHOW transaction_read_only") == "on":
        raise Failure("It is read-only. Point DATABASE_URL at the primary.")
    kind = "embedded" if settings.EMBEDDED_DATABASE else "behind a pooler" if is_behind_pooler() else "external"
    if "off" in (_value("SHOW fsync"), _value("SHOW synchronous_commit")):
        raise Concern("A crash can lose acknowledged writes. Turn fsync and synchronous_commit on.")
    return f"PostgreSQL {version}, {kind}."


def pgvector() -> str:
    return f"Version {check_pgvector()}."


def migrations() -> str:
    if count := pending_migrations():
        raise Failure(f"{count} are not applied. Run `recallery migrate`, or start `up`.")
    return "All are applied."


def row_security() -> str:
    if warnings := check_role_obeys_policies(["default"]):
        raise Failure(f"{warnings[0].msg} {warnings[0].hint}")
    tables = {model._meta.db_table for model in apps.get_models() if issubclass(model, TenantOwned | Tenant)}
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT relname, relrowsecurity AND relforcerowsecurity,
                      ARRAY(SELECT polname::text FROM pg_policy WHERE polrelid = class.oid AND polpermissive)
               FROM pg_class class WHERE oid = ANY(%s::regclass[]) ORDER BY 1""",
            [sorted(tables)],
        )
        found = cursor.fetchall()
    for table, is_forced, policies in found:
        force, create = list(isolate(table, "id" if table == Tenant._meta.db_table else "tenant_id").sql)
        cures = [force] * (not is_forced) + [create] * (POLICY not in policies)
        cures += [f'DROP POLICY "{name}" ON {table}' for name in policies if name != POLICY]
        if cures:
            raise Failure(f"{table} is open to other tenants. As its owner, run: {'; '.join(map(str, cures))};")
    if _value(f"SELECT count(*) FROM {Tenant._meta.db_table}") != "0":
        raise Failure("Rows show with no tenant set. Remove `recallery.*` from the role's settings and DATABASE_URL.")
    return f"Forced on {len(tables)} tables."


def other_roles() -> str:
    if tables := tables_open_to_other_roles():
        raise Failure(f"They could read {', '.join(tables)} if granted. As their owner, run `recallery migrate`.")
    return "They see no rows, whatever they are granted."


def secret_key() -> str:
    check_secret_key()
    return "It is the one that the data was stored with."


def disk() -> str:
    """That of the embedded database, or else the one that uploads and exports pass through."""
    folder = settings.HOME if settings.EMBEDDED_DATABASE else tempfile.gettempdir()
    free = shutil.disk_usage(folder).free
    if free < LOW_DISK_BYTES:
        raise Concern(f"Only {free / 1024**2:,.0f} MB are free at {folder}. Make room before writes fail.")
    return f"{free / 1024**3:,.1f} GB are free at {folder}."


def cache() -> str:
    if not settings.CACHE_URL:
        return "Each process has its own."
    if not caching.answers():
        raise Failure("It does not answer, so each process counts requests alone. Start it, or check CACHE_URL.")
    return "Shared."


def broker() -> str:
    if not settings.BROKER_URL:
        return "PostgreSQL."
    if not RedisBroker().answers():
        raise Failure("It does not answer, so PostgreSQL stands in. Start it, or check BROKER_URL.")
    return "Redis or Valkey."


def _timed(name: str, call: Callable[[], object], names: str) -> str:
    began = time.monotonic()
    try:
        call()
    except ProviderError as error:
        raise Failure(f"{error} Its settings are {names}.") from None
    return f"{name} answered in {(time.monotonic() - began) * 1000:,.0f} ms."


def embedder() -> str:
    name = settings.EMBEDDING_MODEL or "It"
    return _timed(name, lambda: embed(["Ready?"]), "RECALLERY_EMBEDDER and RECALLERY_EMBEDDING_*")


def reranker() -> str:
    def call() -> None:
        if chosen := get_reranker():
            rerank(chosen, "Ready?", ["Yes."])

    return _timed("It", call, "RECALLERY_RERANKER*") if settings.RERANKER else "None is set."


def language_model() -> str:
    """The installation's. The admin tests a tenant's own."""
    try:
        reports = try_language_models(Agent())
    except ProviderError as error:
        names = "RECALLERY_CHAT_MODEL, RECALLERY_MEMORY_MODEL, OPENAI_BASE_URL and OPENAI_API_KEY"
        raise Failure(f"{error} Its settings are {names}.") from None
    return " ".join(reports) or "None is set, so the built-in reader learns and chat answers from memory."


def vectors() -> str:
    if has_vectors_of_another_model():
        raise Failure("Some were made by another embedding model. Run `recallery reembed`.")
    if waiting := count_waiting():
        raise Concern(f"{waiting:,} memories await one. A worker adds them once the embedder answers.")
    return "Every memory has one."


def worker() -> str:
    """Real jobs: one as a row, which a worker with another secret key throws away, and one through the broker."""
    queue, began = f"{LIVE}:-{secrets.randbelow(10**9)}", time.monotonic()  # no tenant's
    row = OrmQ.objects.filter(key=queue)
    pings = [async_task("memory.tasks.ping", save=True, broker=one) for one in (PostgresBroker(queue), broker_for())]
    answered = Task.objects.filter(pk__in=pings)
    try:
        while answered.count() < len(pings):
            if not row.exists() and not answered.filter(pk=pings[0]).exists():
                raise Failure("A worker refused a job signed with this SECRET_KEY. Give every process the same.")
            if time.monotonic() - began > PING_SECONDS:
                raise _silence()
            time.sleep(0.1)
    finally:
        row.delete()
        answered.delete()
    return f"Answered in {time.monotonic() - began:.1f} s."


def _silence() -> Exception:
    with all_tenants("sweep"):
        if ConsolidationRun.objects.filter(status=RunStatus.RUNNING, bulk=False, due_at__gt=timezone.now()).exists():
            return Concern("All are busy. If that lasts, raise RECALLERY_WORKERS or start another `up --worker`.")
    return Failure(f"None answered in {PING_SECONDS:.0f} s. {START_WORKER}, with this BROKER_URL.")


def schedule() -> str:
    due = dict(Schedule.objects.filter(name__in=SCHEDULES).exclude(repeats=0).values_list("name", "next_run"))
    if missing := [name for name in SCHEDULES if name not in due]:
        cure = f"{START_WORKER}, which adds them. In the admin, their `repeats` must be -1."
        raise Failure(f"Missing or turned off: {', '.join(missing)}. {cure}")
    if late := [name for name in SCHEDULES if due[name] < timezone.now() - SCHEDULE_PATIENCE]:
        raise Failure(f"Overdue: {', '.join(late)}. {START_WORKER}; a cluster runs the schedule.")
    return f"The next decay is at {due['decay']:%Y-%m-%d %H:%M} UTC."


def runs() -> str:
    with all_tenants("sweep"):
        if failed := ConsolidationRun.objects.filter(status=RunStatus.FAILED).count():
            raise Concern(f"{failed:,} failed. The admin says why; `recallery consolidate --tenant T` retries them.")
    return "None has failed."


Checks = dict[str, Callable[[], str]]
# Each of these needs the one before it, and the next group needs them all.
FOUNDATIONS: Checks = {"database": database, "pgvector": pgvector, "migrations": migrations}
ON_THE_DATABASE: Checks = {
    "row-level security": row_security,
    "other roles": other_roles,
    "secret key": secret_key,
    "vectors": vectors,
    "worker": worker,
    "schedule": schedule,
    "runs": runs,
}
APART: Checks = {
    "embedder": embedder,
    "reranker": reranker,
    "language model": language_model,
    "cache": cache,
    "broker": broker,
    "disk": disk,
}
