from django.apps import AppConfig
from django.core import checks
from django.db.models.signals import post_migrate

from agents.runtime.checks import check_role_obeys_policies
from agents.runtime.other_roles import close_tables_to_other_roles


class AgentsConfig(AppConfig):
    name = "agents"
    verbose_name = "Tenants and agents"

    def ready(self) -> None:
        # Not from `agents.admin` itself, which has to be imported before the site that these register with exists.
        from agents.admin import agent_settings, credentials, people  # noqa: F401

        checks.register(check_role_obeys_policies, checks.Tags.security)
        post_migrate.connect(close_tables_to_other_roles, sender=self)
