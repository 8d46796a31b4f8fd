from typing import Any

from django.apps import AppConfig
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.models.signals import post_migrate


class MemoryConfig(AppConfig):
    name = "memory"

    def ready(self) -> None:
        from memory import tasks  # noqa: F401 (it registers the jobs' handlers)

        post_migrate.connect(_finish_upgrade, sender=self)


def _finish_upgrade(plan: Any = None, **signal: Any) -> None:
    """Do the part of an upgrade that needs the present rules, which no migration may import."""
    from memory.decay.upgrade import review_archives  # models cannot be imported while apps load

    if plan and _is_fully_migrated():
        review_archives()


def _is_fully_migrated() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())
