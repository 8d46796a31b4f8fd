import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from benchmarks.drill.arrangement import Arrangement, arranged
from benchmarks.drill.audit import audit
from benchmarks.drill.faults import Faults
from benchmarks.drill.models import Models
from benchmarks.drill.traffic import Client, Ledger
from benchmarks.harness import ask


@dataclass
class Drill:
    arrangement: Arrangement
    models: Models
    keys: list[str]
    ledger: Ledger = field(default_factory=Ledger)
    suffered: Counter[str] = field(default_factory=Counter)

    def faults(self, seconds: float) -> Faults:
        return Faults(self.arrangement, self.models, self.ledger, self.keys[0], seconds)

    def suffer(self, names: list[str], *, clients: int, seconds: float) -> None:
        """The faults one after another, each for so many seconds, with as long again between them."""
        faults, ports = self.faults(seconds), [web.port for web in self.arrangement.webs]
        users = [Client(f"user{n}", self.keys[n % len(self.keys)], ports, self.ledger, 0.3) for n in range(clients)]
        for user in users:
            user.start()
        try:
            for name in names:
                time.sleep(seconds)
                print(name, file=sys.stderr)
                try:
                    faults.by_name()[name]()
                except AssertionError as error:
                    self.ledger.complaints.append(f"{name}: {error}")
                faults.await_recovery()
                self.suffered[name] += 1
        finally:
            for user in users:
                user.done.set()
            for user in users:
                user.join()

    def findings(self) -> dict[str, list[str]]:
        secrets = [
            *self.keys,
            self.arrangement.password,
            *(self.arrangement.environment[name] for name in ("SECRET_KEY", "OPENAI_API_KEY")),
        ]
        with self.arrangement.superuser() as database:
            return audit(database, self.ledger, self.arrangement.logs(), secrets)


@contextmanager
def prepared(**settings: str) -> Iterator[Drill]:
    """With two tenants, whose agents use the cache."""
    models = Models()
    try:
        with arranged(**models.settings | settings) as arrangement:
            keys = [arrangement.run("create_key", "--tenant", name).stdout.strip() for name in ("north", "south")]
            for key in keys:
                answer = ask(arrangement.webs[0].port, key, "PATCH", "/api/v1/agents/default", {"buffer": "composite"})
                assert answer[0] == 200, answer
            yield Drill(arrangement, models, keys)
    finally:
        models.cure()
        models.stub.close()
