"""Each fault breaks something, waits, and mends it. It raises if Recallery does not behave as promised meanwhile."""

import random
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import psutil

from benchmarks.drill.arrangement import Arrangement, Part
from benchmarks.drill.models import Models
from benchmarks.drill.traffic import Ledger, Write, new_marker
from benchmarks.harness import ask
from benchmarks.installation import eventually, kill


class Faults:
    def __init__(self, arrangement: Arrangement, models: Models, ledger: Ledger, key: str, seconds: float) -> None:
        self.arrangement, self.models, self.ledger, self.key = arrangement, models, ledger, key
        self.seconds, self.chance = seconds, random.Random(0)

    def by_name(self) -> dict[str, Callable[[], None]]:
        arrangement = self.arrangement
        return {
            "kill -9 a web process": lambda: kill(self.chance.choice(arrangement.webs).family()[1:]),
            "kill -9 all of `up --web`": lambda: self._kill_and_start(self.chance.choice(arrangement.webs)),
            "kill -9 a worker in mid-run": self.kill_busy_worker,
            "kill -9 any process of a cluster": self.kill_any_of_a_cluster,
            "kill -9 all of `up --worker`": lambda: self._kill_and_start(self.chance.choice(arrangement.clusters)),
            "kill -9 PostgreSQL": self.kill_database,
            "kill -9 PgBouncer": partial(self._kill_and_start, arrangement.pooler),
            "stop the cache and broker": partial(self._kill_and_start, arrangement.cache, self._still_serves),
            "freeze the cache and broker": self.freeze_cache,
            **{
                f"the {which} {mood}": partial(self.upset, which, mood)
                for which in ("model", "embedder")
                for mood in ("rate-limits", "returns rubbish", "hangs")
            },
        }

    def await_recovery(self) -> None:
        for web in self.arrangement.webs:
            eventually(lambda port=web.port: ask(port, "", "GET", "/readyz")[0] == 200)

    def _kill_and_start(self, part: Part, meanwhile: Callable[[], object] = lambda: None) -> None:
        part.kill()
        try:
            meanwhile()
            time.sleep(self.seconds)
        finally:
            self.arrangement.start_parts(part)

    def kill_busy_worker(self) -> None:
        """One that has claimed a run and is waiting for the model."""

        def busy() -> list[psutil.Process]:
            with suppress(psutil.Error):
                return [
                    process
                    for cluster in self.arrangement.clusters
                    for process in cluster.family()
                    if any(
                        c.raddr and c.raddr.port == self.models.stub.server.server_port
                        for c in process.net_connections()
                    )
                ]
            return []

        with self._upset("model", "hangs"):
            self._post("sessions/end", user="witness", session=self._say().body["session"])
            eventually(busy)
            time.sleep(0.5)  # past any call to the embedder, which answers
            kill(eventually(busy)[:1])

    def kill_any_of_a_cluster(self) -> None:
        cluster = self.chance.choice(self.arrangement.clusters)
        kill([self.chance.choice(eventually(lambda: cluster.family()[1:]))])

    def kill_database(self) -> None:
        self.arrangement.database.kill()
        time.sleep(self.seconds)
        self.arrangement.start_database()

    def freeze_cache(self) -> None:
        [process] = self.arrangement.cache.family()
        process.send_signal(signal.SIGSTOP)
        try:
            self._still_serves()
            time.sleep(self.seconds)
        finally:
            process.send_signal(signal.SIGCONT)

    def upset(self, which: str, mood: str) -> None:
        for web in self.arrangement.webs * (which == "embedder"):  # after a hang, it is not called for a while
            eventually(lambda web=web: not self._post("recall", web, user="witness", query="boat")["degraded"])
        with self._upset(which, mood):
            degraded = " ".join(self._still_serves())
            assert which != "embedder" or "keyword only" in degraded, "Recall did not say that it was degraded."
            time.sleep(self.seconds)

    @contextmanager
    def _upset(self, which: str, mood: str) -> Iterator[None]:
        self.models.upset(which, mood)
        try:
            yield
        finally:
            self.models.cure()

    def _still_serves(self) -> list[str]:
        """A write is kept and found, each at the first try. Returns what the recall said was missing."""
        marker = self._say().marker
        recalled = self._post("recall", user="witness", query=marker)
        assert any(marker in memory["text"] for memory in recalled["results"]), "A new message was not recalled."
        return list(recalled["degraded"])

    def _say(self) -> Write:
        marker = new_marker(self.chance)
        message = {"id": "m", "role": "user", "content": f"I own the boat called {marker}."}
        body: dict[str, Any] = {"user": "witness", "session": f"s{self.chance.getrandbits(48)}", "messages": [message]}
        self._post("messages", **body)
        self.ledger.writes.append(write := Write("messages", body, marker))
        return write

    def _post(self, route: str, web: Part | None = None, **body: Any) -> Any:
        port = (web or self.chance.choice(self.arrangement.webs)).port
        status, reply = ask(port, self.key, "POST", f"/api/v1/{route}", body)
        assert status in (200, 201), f"{route} answered {status}: {reply}"
        return reply
