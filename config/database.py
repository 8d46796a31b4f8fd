"""Makes the database ready for a command, or says why it cannot be."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection, connections
from django.db.migrations.executor import MigrationExecutor

from config.errors import StartupError
from config.postgres.server import EmbeddedServer

MIGRATION_LOCK = 7_265_636_001


def embedded_server() -> EmbeddedServer | None:
    return EmbeddedServer(settings.HOME, settings.DOWNLOADS) if settings.EMBEDDED_DATABASE else None


@contextmanager
def open_database(*, migrate: bool = True) -> Iterator[EmbeddedServer | None]:
    with ExitStack() as stack:
        if server := embedded_server():
            stack.enter_context(server.in_use())
        stack.callback(connections.close_all)
        _check_connection()
        _check_pgvector()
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


def _check_pgvector() -> None:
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
        elif tuple(map(int, available[0].split(".")[:2])) < (0, 7):
            raise StartupError(
                f"The database at DATABASE_URL has pgvector {available[0]}. Install 0.7 or newer and run "
                "ALTER EXTENSION vector UPDATE; as a superuser."
            )


def migrate_if_needed() -> None:
    executor = MigrationExecutor(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return
    print("Preparing the database…", file=sys.stderr)
    try:
        with connection.cursor() as cursor:
            # Two processes may start at once. Closing the connection releases the lock.
            cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        call_command("migrate", verbosity=0, interactive=False)
    except DatabaseError as error:
        raise StartupError(
            f"Could not migrate the database ({_first_line(error)}). The role in DATABASE_URL must own the database."
        ) from error
    finally:
        connection.close()
