"""Tells PostgreSQL whose rows a transaction may touch. With no scope it may touch none."""

import select
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Literal

import psycopg
from django.db import connection, migrations, transaction

from agents.base.prepared import Parameters, Rows, run_prepared, running

TENANT_SETTING = "recallery.tenant"
WIDENING_SETTING = "recallery.all_tenants"
POLICY = "tenant_isolation"

Reason = Literal["superuser admin", "key look-up", "tenant look-up", "sweep", "migration"]


APPLY = f"SELECT set_config('{TENANT_SETTING}', %s, true), set_config('{WIDENING_SETTING}', %s, true)"
# A plan that is kept must not be a table scan chosen while the table was small, or for another tenant's data.
FIX_PLANS = """, set_config('plan_cache_mode', 'force_generic_plan', true), set_config('enable_seqscan', 'off', true),
    set_config('enable_bitmapscan', 'off', true), set_config('jit', 'off', true),
    set_config('max_parallel_workers_per_gather', '0', true)"""


def tenant_scope(tenant_id: int, *, fixed_plans: bool = False) -> AbstractContextManager[None]:
    """A transaction in which only this tenant's rows exist. `fixed_plans` suits prepared statements."""
    return _scope((str(int(tenant_id)), ""), fixed_plans)


def all_tenants(reason: Reason) -> AbstractContextManager[None]:
    """A transaction that sees every tenant. The reasons are few, and each use names its own."""
    return _scope(("", reason), False)


def read_once(scope: int | Reason, sql: str, parameters: Parameters) -> Rows:
    """One statement in a scope of its own, for a tenant's id or a reason to see all, in a single round trip."""
    with running_once(scope, sql, parameters) as found:
        pass
    return found[-1]


@contextmanager
def running_once(scope: int | Reason, sql: str, parameters: Parameters) -> Iterator[list[Rows]]:
    """As `read_once`, while the block does work that needs no database. Afterwards the list ends with its rows."""
    wanted = ("", scope) if isinstance(scope, str) else (str(scope), "")
    if connection.in_atomic_block:
        with _scope(wanted, False):
            found = [run_prepared(sql, parameters)]
        yield found
    else:
        with running((APPLY + FIX_PLANS, wanted), (sql, parameters)) as found:
            yield found


@contextmanager
def _scope(wanted: tuple[str, str], fixed_plans: bool) -> Iterator[None]:
    outer = getattr(connection, "recallery_scope", ("", ""))
    nested = connection.in_atomic_block
    if nested and outer == wanted:
        yield
        return
    with transaction.atomic():
        run_prepared(APPLY + FIX_PLANS if fixed_plans else APPLY, wanted)
        connection.recallery_scope = wanted  # type: ignore[attr-defined]
        try:
            yield
        finally:
            connection.recallery_scope = outer  # type: ignore[attr-defined]
        if nested and not connection.needs_rollback:
            # A local setting outlives the release of a savepoint.
            run_prepared(APPLY, outer)


def isolate(table: str, column: str = "tenant_id") -> migrations.RunSQL:
    """The migration step that puts a table under row-level security. Released migrations depend on it."""
    # An expired local setting reads as ''. The sub-selects are evaluated once, not for every row.
    visible = (
        f"{column} = (SELECT NULLIF(current_setting('{TENANT_SETTING}', true), '')::bigint)"
        f" OR (SELECT current_setting('{WIDENING_SETTING}', true) <> '')"
    )
    return migrations.RunSQL(
        [
            f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY",
            f"CREATE POLICY {POLICY} ON {table} USING ({visible})",
        ],
        [
            f"DROP POLICY {POLICY} ON {table}",
            f"ALTER TABLE {table} DISABLE ROW LEVEL SECURITY, NO FORCE ROW LEVEL SECURITY",
        ],
    )


def release_connection(*, brief: bool = False) -> None:
    """Call before waiting on a model, so that a slow one cannot hold locks or starve the pool."""
    if connection.in_atomic_block:
        raise RuntimeError("A model may not be called inside a transaction.")
    if not brief and connection.pool:  # type: ignore[attr-defined]
        connection.close()


def drop_broken_connections() -> None:
    """After the database restarts, every pooled connection is dead, not just the one that failed."""
    if (pool := connection.pool) and not connection.in_atomic_block:  # type: ignore[attr-defined]
        connection.close()
        if not pool.closed:
            pool.drain()


def replace_if_closed(**signal: object) -> None:
    """Run as a connection leaves the pool. One that the server has closed is readable, and then all are replaced."""
    waiting = select.poll()
    waiting.register(connection.connection, select.POLLIN)
    if waiting.poll(0):
        drop_broken_connections()
        connect_or_fail_fast()
        connection.ensure_connection()


def connect_or_fail_fast() -> None:
    """For probes. The pool makes them wait as long for a database that is down as for one that is busy."""
    if (pool := connection.pool) and not pool.get_stats()["pool_available"]:  # type: ignore[attr-defined]
        with connection.wrap_database_errors:
            psycopg.connect(**connection.get_connection_params()).close()
