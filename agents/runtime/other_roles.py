"""Hides every row from other database roles, whatever they are granted.

Hosts such as Supabase grant new tables to roles that anyone can use. This runs after every `migrate`, so that it also
covers tables that a library or a later release adds.
"""

from typing import Any

from django.apps import apps
from django.db import connection

from agents.scope import POLICY, TENANT_SETTING, WIDENING_SETTING

MIGRATIONS = "django_migrations"
# Row-level security that is enabled but not forced, as on that table, is active for every role but the owner's.
IS_OWNER = f"NOT row_security_active('{MIGRATIONS}'::regclass)"
OPEN_TABLES = f"""
    SELECT relname, NOT relrowsecurity, policy.oid IS NOT NULL
    FROM pg_class class LEFT JOIN pg_policy policy ON polrelid = class.oid AND polname = '{POLICY}'
        AND strpos(pg_get_expr(polqual, polrelid), 'row_security_active') = 0
    WHERE relname = ANY(%s) AND pg_table_is_visible(class.oid) AND relkind IN ('r', 'p')
        AND (NOT relrowsecurity OR policy.oid IS NOT NULL)
    ORDER BY 1
"""


def _owners_policy(table: str) -> str:
    """`isolate()`'s policy, for the owner alone. Any role could otherwise name a tenant, or widen its own scope."""
    column = "id" if table == "agents_tenant" else "tenant_id"
    return f"""
        ALTER POLICY {POLICY} ON {connection.ops.quote_name(table)} USING (
            {column} = (SELECT NULLIF(current_setting('{TENANT_SETTING}', true), '')::bigint WHERE {IS_OWNER})
            OR (SELECT current_setting('{WIDENING_SETTING}', true) <> '' AND {IS_OWNER})
        )"""


def tables_open_to_other_roles() -> dict[str, list[str]]:
    """Each with the statements that close it. Another application's tables in the same schema are left alone."""
    ours = [MIGRATIONS, *(model._meta.db_table for model in apps.get_models(include_auto_created=True))]
    with connection.cursor() as cursor:
        cursor.execute(OPEN_TABLES, [ours])
        return {
            table: [f"ALTER TABLE {connection.ops.quote_name(table)} ENABLE ROW LEVEL SECURITY"] * lacks_security
            + [_owners_policy(table)] * admits_any_role
            for table, lacks_security, admits_any_role in cursor.fetchall()
        }


def close_tables_to_other_roles(**signal: Any) -> None:
    with connection.cursor() as cursor:
        for statements in tables_open_to_other_roles().values():
            for statement in statements:  # each commits alone, so that no two tables are locked at once
                cursor.execute(statement)
