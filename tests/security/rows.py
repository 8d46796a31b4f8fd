"""Watches the stored rows from outside row-level security, and puts them back."""

from django.apps import apps
from django.core.cache import caches
from django.db import connection

from agents.models import EndUser, ErasureReceipt, Tenant
from tests.conftest import KEPT_TABLES

OUR_MODELS = [model for app in ("agents", "memory") for model in apps.get_app_config(app).get_models()]
COLUMNS = """
    SELECT table_name, string_agg(quote_ident(column_name), ', ') FROM information_schema.columns
    WHERE table_schema = 'public' AND is_generated = 'NEVER' GROUP BY table_name
"""


def _path_to_user(model):
    """The shortest, or None for a row that is the tenant's and no user's."""
    ways = [(model, [])]
    for reached, names in ways:
        if reached is EndUser:
            return "__".join([*names, "pk"])
        keys = [field for field in reached._meta.fields if field.is_relation and field.name not in names]
        ways += [(key.related_model, [*names, key.name]) for key in sorted(keys, key=lambda key: key.null)]
    return None


def _digests(model, rows):
    table, selected = model._meta.db_table, connection.ops.compose_sql(*rows.values("pk").query.sql_with_params())
    return f"SELECT '{table}', md5(t::text) FROM {table} t WHERE id IN ({selected})"


class Rows:
    def __init__(self, superuser):
        self._database = superuser
        self._columns = {table: names for table, names in superuser.execute(COLUMNS) if table not in KEPT_TABLES}

    def _for_each_table(self, statement):
        each = (statement.format(table=table, columns=columns) for table, columns in self._columns.items())
        self._database.execute(";".join(each))

    def clear(self):
        self._for_each_table("DELETE FROM {table}")
        for cache in caches.all():
            cache.clear()

    def keep(self, tenant, *, except_user):
        """From now on, watch the accounts and everything in the tenant but one user's rows."""
        self._for_each_table("CREATE TEMPORARY TABLE kept_{table} AS SELECT {columns} FROM {table}")
        parts = ["SELECT 'auth_user', md5(t::text) FROM auth_user t"]
        for model in OUR_MODELS:
            rows = model.objects.filter(**{"pk" if model is Tenant else "tenant": tenant.pk})
            if model is ErasureReceipt:  # the excepted user leaves one by erasing themselves
                rows = rows.exclude(actor=ErasureReceipt.THEMSELVES)
            path = _path_to_user(model)
            parts.append(_digests(model, rows.exclude(**{path: except_user.pk}) if path else rows))
        self._watched = " UNION ALL ".join(parts)
        self._kept = self._read()

    def _read(self):
        return set(self._database.execute(self._watched, prepare=True))

    def changed(self):
        return {table for table, _ in self._read() ^ self._kept}

    def put_back(self):
        self.clear()
        self._for_each_table("INSERT INTO {table} ({columns}) SELECT * FROM kept_{table}")

    def release(self):
        self._for_each_table("DROP TABLE kept_{table}")
