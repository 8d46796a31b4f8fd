"""Django's system check that the database role cannot bypass row-level security."""

from collections.abc import Sequence
from typing import Any

from django.core import checks
from django.db import connections


def check_role_obeys_policies(databases: Sequence[str] | None = None, **kwargs: Any) -> list[checks.Warning]:
    warnings = []
    # Also when no database is named: a plain `check` is where an operator looks for this.
    for alias in databases or [alias for alias in connections if connections[alias].connection]:
        with connections[alias].cursor() as cursor:
            cursor.execute("SELECT rolname FROM pg_roles WHERE rolname = current_user AND (rolsuper OR rolbypassrls)")
            if role := cursor.fetchone():
                warnings.append(
                    checks.Warning(
                        f"The database role {role[0]!r} bypasses row-level security, so PostgreSQL does not "
                        "keep tenants apart.",
                        hint="Connect as a role that owns the database and has neither SUPERUSER nor BYPASSRLS.",
                        id="agents.W001",
                    )
                )
    return warnings
