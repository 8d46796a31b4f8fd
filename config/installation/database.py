"""Makes the database ready for a command, or says why it cannot be."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection, connections
from django.db.migrations.executor import MigrationExecutor

from agents.runtime.other_roles import tables_open_to_other_roles
from config.errors import StartupError
from config.postgres.server import EmbeddedServer

MIGRATION_LOCK = 7_265_636_001
WHERE_PGVECTOR_IS = """
    SELECT to_regtype('vector') IS NOT NULL,
           extnamespace::regnamespace::text, quote_ident(session_user), quote_ident(current_database()),
           current_setting('search_path')
    FROM pg_extension WHERE extname = 'vector'
"""


def embedded_server() -> EmbeddedServer | None:
    return EmbeddedServer(settings.HOME, settings.DOWNLOADS) if settings.EMBEDDED_DATABASE else None


@contextmanager
def connection_open() -> Iterator[EmbeddedServer | None]:
    with ExitStack() as stack:
        if server := embedded_server():
            stack.enter_context(server.in_use())
        stack.callback(connections.close_all)
        _check_connection()
        _allow_for_pooler()
        yield server


@contextmanager
def open_database(*, migrate: bool = True) -> Iterator[EmbeddedServer | None]:
    with connection_open() as server:
        check_pgvector()
        if migrate:
            migrate_if_needed()
        yield server


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def _check_connection() -> None:
    try:
        connection.ensure_connection()
    except DatabaseError as error:
        raise StartupError(
            f"Cannot connect to the database ({_first_line(error)}). Check DATABASE_URL and that the server "
            "is running, or unset DATABASE_URL to use the embedded database."
        ) from error


def check_pgvector() -> str:
    """Enables it if the role may, and returns its version."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT installed_version FROM pg_available_extensions WHERE name = 'vector'")
        available = cursor.fetchone()
        if available is None:
            raise StartupError(
                "The server at DATABASE_URL lacks pgvector. Install pgvector 0.7 or newer on it, "
                "or unset DATABASE_URL to use the embedded database."
            )
        if available[0] is None:
            try:
                cursor.execute("CREATE EXTENSION IF NOT EXISTS vector")
            except DatabaseError as error:
                raise StartupError(
                    "pgvector is not enabled in the database at DATABASE_URL. As a superuser, run "
                    "CREATE EXTENSION vector; in that database, then start again."
                ) from error
            return check_pgvector()
        if tuple(map(int, available[0].split(".")[:2])) < (0, 7):
            raise StartupError(
                f"The database at DATABASE_URL has pgvector {available[0]}. Install 0.7 or newer and run "
                "ALTER EXTENSION vector UPDATE; as a superuser."
            )
    _reach_pgvector()
    return str(available[0])


def _reach_pgvector() -> None:
    """Hosts may keep extensions in a schema of their own. It joins the role's search path, for this database."""
    with connection.cursor() as cursor:
        cursor.execute(WHERE_PGVECTOR_IS)
        is_reached, schema, role, database, path = cursor.fetchone()
        if is_reached:
            return
        if schema not in path.split(", "):
            with suppress(DatabaseError):
                cursor.execute(f"ALTER ROLE {role} IN DATABASE {database} SET search_path = {path}, {schema}")
    connection.close()
    with connection.cursor() as cursor:
        cursor.execute(WHERE_PGVECTOR_IS)
        if not cursor.fetchone()[0]:
            raise StartupError(
                f"pgvector is in the schema {schema}, which this role does not see. As a superuser, run "
                f"GRANT USAGE ON SCHEMA {schema} TO {role}; and put the schema on its search_path, then start again."
            )


def is_behind_pooler() -> bool:
    """A pooler makes up the process id that it tells its clients."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_backend_pid()")
        return bool(cursor.fetchone()[0] != connection.connection.info.backend_pid)


def _allow_for_pooler() -> None:
    """Not every pooler carries prepared statements, so behind one they are off unless asked for."""
    if not os.environ.get("RECALLERY_PREPARED_STATEMENTS") and is_behind_pooler():
        os.environ["RECALLERY_PREPARED_STATEMENTS"] = "false"  # for the children of `up`
        settings.DATABASES["default"]["OPTIONS"].pop("prepare_threshold", None)
        connection.close()


@contextmanager
def starting_alone() -> Iterator[None]:
    """Several processes may start at once. The lock is a transaction's, as a pooler would strand a session's."""
    with closing(connections.create_connection("default")) as holder:
        holder.set_autocommit(False)
        holder.cursor().execute("SELECT pg_advisory_xact_lock(%s)", [MIGRATION_LOCK])
        yield
        holder.rollback()


def pending_migrations() -> int:
    executor = MigrationExecutor(connection)
    return len(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def migrate_if_needed() -> None:
    if not (pending_migrations() or tables_open_to_other_roles()):
        return
    print("Preparing the database…", file=sys.stderr)
    try:
        with starting_alone():
            call_command("migrate", verbosity=0, interactive=False)  # its last step closes the tables
    except DatabaseError as error:
        raise StartupError(
            f"Could not migrate the database ({_first_line(error)}). The role in DATABASE_URL must own the database."
        ) from error
    finally:
        connection.close()
