from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.db import Error

from agents.errors import RecalleryError
from config.errors import StartupError
from config.installation import diagnosis
from config.installation.database import connection_open, migrate_if_needed


class Command(BaseCommand):
    help = "Check the database, row-level security, the secret key, the models and the workers, and name each cure."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> str:
        self.failures = 0
        with ExitStack() as stack:

            def database() -> str:
                stack.enter_context(connection_open())
                if settings.EMBEDDED_DATABASE:  # as any command does; an external one is only looked at
                    migrate_if_needed()
                return diagnosis.database()

            is_sound = True
            for name, check in (diagnosis.FOUNDATIONS | {"database": database}).items():
                is_sound = self._report(name, check, possible=is_sound)
            for name, check in diagnosis.ON_THE_DATABASE.items():
                self._report(name, check, possible=is_sound)
            for name, check in diagnosis.APART.items():
                self._report(name, check)
        if self.failures:
            raise CommandError(f"{self.failures} of the checks failed.")
        return "Recallery is ready."

    def _report(self, name: str, check: Callable[[], str], *, possible: bool = True) -> bool:
        try:
            outcome, finding = ("ok", check()) if possible else ("skip", "Cure the failure above first.")
        except diagnosis.Concern as concern:
            outcome, finding = "warn", str(concern)
        except (diagnosis.Failure, StartupError, RecalleryError) as failure:
            outcome, finding = "FAIL", str(failure)
        except (Error, OSError) as error:
            cause = str(error).strip().partition("\n")[0]
            outcome, finding = (
                "FAIL",
                f"{cause}. Check that Recallery's role owns the database, and its user the folder.",
            )
        self.failures += outcome == "FAIL"
        self.stdout.write(f"{outcome:<6}{name:<20}{finding}")
        self.stdout.flush()
        return outcome in ("ok", "warn")
