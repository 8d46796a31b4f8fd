from django.apps import AppConfig
from django.core import checks
from django.db.models.signals import post_migrate

from agents.checks import check_role_obeys_policies
from agents.other_roles import close_tables_to_other_roles


class AgentsConfig(AppConfig):
    name = "agents"
    verbose_name = "Tenants and agents"

    def ready(self) -> None:
        checks.register(check_role_obeys_policies, checks.Tags.security)
        post_migrate.connect(close_tables_to_other_roles, sender=self)
