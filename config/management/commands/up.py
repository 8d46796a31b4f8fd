import http.client
import os
from argparse import ArgumentParser
from contextlib import closing
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError
from django.db import connection

from agents.accounts import first_owner_path
from agents.commands import Command as BaseCommand
from agents.keys import create_key
from agents.tenants import DEFAULT_TENANT, ensure_tenant
from config.database import open_database
from config.supervisor import Child, listen, supervise
from memory.recall.warmup import fetch_local_models
from memory.tasks import install_schedules
from memory.vectors import has_vectors_of_another_model

EVERY_INTERFACE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Command(BaseCommand):
    help = "Start the database, the web server and the worker cluster."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        # The console script looks for --temporary before the settings load, so it must be spelt out.
        parser.allow_abbrev = False
        parser.add_argument("--host", default=settings.HOST, help="address to listen on (%(default)s)")
        parser.add_argument("--port", type=int, default=settings.PORT, help="port to listen on (%(default)s)")
        parser.add_argument("--temporary", action="store_true", help="use an empty database, and delete it on exit")

    def handle(self, *args: Any, host: str, port: int, temporary: bool, **options: Any) -> None:
        if not 0 <= port <= 65535:
            raise CommandError("--port must be between 0 and 65535.")
        with listen(host, port) as listener, open_database() as server:
            self.check(databases=["default"])
            fetch_local_models()
            if has_vectors_of_another_model():
                self.stderr.write("Some vectors were made by another embedding model. Run `reembed` to replace them.")
            install_schedules()
            name = EVERY_INTERFACE.get(host, host)
            name = f"[{name}]" if ":" in name else name
            self.address = f"{name}:{listener.getsockname()[1]}"
            self.greeting = self._greeting(temporary=temporary, public=host in EVERY_INTERFACE)
            connection.close()
            os.environ["RECALLERY_ALLOWED_HOSTS"] = ",".join([*settings.ALLOWED_HOSTS, name])
            supervise([Child("web", [listener.fileno()]), Child("worker")], server, self._greet_when_ready)
        self.stdout.write("Recallery has stopped.")

    def _greeting(self, *, temporary: bool, public: bool) -> str:
        tenant = ensure_tenant(DEFAULT_TENANT)
        url = f"http://{self.address}"
        lines = ["", f"Recallery is running at {url} (Ctrl-C stops it)"]
        if path := first_owner_path():
            lines.append(f"  Choose your password with this one-time link: {url}{path}")
        lines.append(f"  API reference: {url}/api/docs")
        if temporary:
            lines.append(f"  API key: {create_key(tenant, name='temporary')}")
        lines.append(f"  Data: {settings.HOME}" + (" (deleted on exit)" if temporary else ""))
        if public and not os.environ.get("RECALLERY_ALLOWED_HOSTS"):
            lines.append("  To be reached from other machines, list this one's names in RECALLERY_ALLOWED_HOSTS.")
        if not settings.CHAT_MODEL:
            lines.append("  No language model is connected. Set RECALLERY_CHAT_MODEL and OPENAI_API_KEY for one.")
        return "\n".join(lines)

    def _greet_when_ready(self) -> None:
        if self.greeting and self._is_serving():
            self.stdout.write(self.greeting)
            self.stdout.flush()
            self.greeting = ""

    def _is_serving(self) -> bool:
        with closing(http.client.HTTPConnection(self.address, timeout=1)) as client:
            try:
                client.request("GET", "/healthz")
                return client.getresponse().status == 200
            except (OSError, http.client.HTTPException):
                return False
