from django.apps import AppConfig
from django.core import checks

from agents.checks import check_role_obeys_policies


class AgentsConfig(AppConfig):
    name = "agents"
    verbose_name = "Tenants and agents"

    def ready(self) -> None:
        checks.register(check_role_obeys_policies, checks.Tags.security)
