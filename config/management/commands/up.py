import http.client
import os
import socket
from argparse import ArgumentParser
from contextlib import ExitStack, closing
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError
from django.db import connection

from agents.access.accounts import first_owner_path
from agents.access.keys import create_key
from agents.access.tenants import DEFAULT_TENANT, ensure_tenant
from agents.management.base import RecalleryCommand
from config.installation.database import open_database, starting_alone
from config.installation.secret_key import require_secret_key
from config.processes.supervisor import Child, listen, shared_counters, supervise
from memory.recall.warmup import fetch_local_models
from memory.store.vectors import has_vectors_of_another_model
from memory.tasks import install_schedules

EVERY_INTERFACE = {"0.0.0.0": "127.0.0.1", "::": "::1"}
OWN_KEY = (
    "SECRET_KEY is not set, so this process uses the one in its data folder. Every process on a database needs "
    "the same key, or jobs are dropped and what was forgotten is not recognised."
)


class Command(RecalleryCommand):
    help = "Start the database, the web server and the worker cluster."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        # The console script looks for --temporary before the settings load, so it must be spelt out.
        parser.allow_abbrev = False
        parser.add_argument("--host", default=settings.HOST, help="address to listen on (%(default)s)")
        parser.add_argument("--port", type=int, help=f"port to listen on ({settings.PORT})")
        parser.add_argument("--temporary", action="store_true", help="use an empty database, and delete it on exit")
        parser.add_argument("--web", action="store_true", help="run only the web server")
        parser.add_argument(
            "--worker", action="store_true", help="run only the cluster; with --port, it serves probes and metrics"
        )

    def handle(
        self, *args: Any, host: str, port: int | None, temporary: bool, web: bool, worker: bool, **options: Any
    ) -> None:
        web, worker = web or not worker, worker or not web
        port = settings.PORT if port is None and web else port
        if not 0 <= (port or 0) <= 65535:
            raise CommandError("--port must be between 0 and 65535.")
        with ExitStack() as stack:
            listener = None if port is None else stack.enter_context(listen(host, port))
            server = stack.enter_context(open_database())
            self._prepare(is_part=web != worker)
            name = EVERY_INTERFACE.get(host, host)
            name = f"[{name}]" if ":" in name else name
            self.address = f"{name}:{listener.getsockname()[1]}" if listener else ""
            self.greeting = self._greeting(web=web, temporary=temporary, public=host in EVERY_INTERFACE)
            connection.close()
            os.environ["RECALLERY_ALLOWED_HOSTS"] = ",".join([*settings.ALLOWED_HOSTS, name])
            stack.enter_context(shared_counters())
            children = [Child("web", listener)] * web + [Child("worker")] * worker
            if listener and not web:
                _serve_probes(listener)
            supervise(children, server, self._greet_when_ready)
        self.stdout.write("Recallery has stopped.")

    def _prepare(self, *, is_part: bool) -> None:
        self.check(databases=["default"])
        fetch_local_models()
        if has_vectors_of_another_model():
            self.stderr.write("Some vectors were made by another embedding model. Run `reembed` to replace them.")
        if is_part and not (settings.EMBEDDED_DATABASE or os.environ.get("SECRET_KEY")):
            self.stderr.write(OWN_KEY)
        with starting_alone():
            require_secret_key()
            install_schedules()
            self.tenant = ensure_tenant(DEFAULT_TENANT)

    def _greeting(self, *, web: bool, temporary: bool, public: bool) -> str:
        url, data = f"http://{self.address}", f"  Data: {settings.HOME}" + " (deleted on exit)" * temporary
        if not web:
            return f"\nRecallery's worker is running{self.address and f' at {url}'} (Ctrl-C stops it)\n{data}"
        lines = ["", f"Recallery is running at {url} (Ctrl-C stops it)"]
        if settings.HTTPS:
            url = f"https://{next(iter(settings.PUBLIC_HOSTS), 'localhost').lstrip('.')}"
        if path := first_owner_path():
            lines.append(f"  Choose your password with this one-time link: {url}{path}")
        lines.append(f"  API reference: {url}/api/docs")
        if temporary:
            lines.append(f"  API key: {create_key(self.tenant, name='temporary')}")
        lines.append(data)
        if public and not settings.PUBLIC_HOSTS:
            lines.append("  To be reached from other machines, list this one's names in RECALLERY_ALLOWED_HOSTS.")
        if not settings.CHAT_MODEL:
            lines.append("  No language model is connected. Set RECALLERY_CHAT_MODEL and OPENAI_API_KEY for one.")
        return "\n".join(lines)

    def _greet_when_ready(self) -> None:
        if self.greeting and (not self.address or self._is_serving()):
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


def _serve_probes(listener: socket.socket) -> None:
    from config.web.server import serve_probes  # the supervisor otherwise has no use for uvicorn

    serve_probes(listener)
