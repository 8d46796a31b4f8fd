from argparse import ArgumentParser
from typing import Any

from agents.management.base import RecalleryCommand, confirm
from config.errors import StartupError
from config.installation.secret_key import accept_secret_key, check_secret_key

COST = (
    "A replay or an import can then store old messages twice, and bring back what was forgotten before. Agents' "
    "provider keys must be entered again, and webhooks made anew."
)


class Command(RecalleryCommand):
    help = f"Go on with the present secret key, when an earlier one is lost for good. {COST}"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--yes", "--noinput", action="store_true", help="do not ask at a terminal")

    def handle(self, *args: Any, yes: bool, **options: Any) -> str:
        try:
            check_secret_key()
        except StartupError:
            confirm(f"Go on without the earlier key? {COST}", agreed=yes)
            accept_secret_key()
            return f"Recallery goes on without the earlier key. {COST} If it turns up, add it to SECRET_KEY_FALLBACKS."
        return "No key is missing, so nothing was changed."
