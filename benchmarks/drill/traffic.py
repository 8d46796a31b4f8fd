"""Clients that write, read and forget, and a ledger of what they were told is done."""

import random
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from benchmarks.harness import ask

PATIENCE = 120  # seconds for which a request is repeated
THINGS = ["kayak", "violin", "telescope", "greenhouse", "scooter", "loom", "beehive", "canoe"]


@dataclass
class Write:
    route: str
    body: dict[str, Any]
    marker: str  # a word that is in no other write
    forgotten: bool = False


@dataclass
class Ledger:
    writes: list[Write] = field(default_factory=list)
    imports: dict[str, list[str]] = field(default_factory=dict)  # markers by job
    answers: Counter[str] = field(default_factory=Counter)
    complaints: list[str] = field(default_factory=list)


def new_marker(chance: random.Random) -> str:
    return "zq" + "".join(chance.choices("bcdfghjkmnpqrtvwxz", k=10))


class Client(threading.Thread):
    """One user. Like a careful integrator, it gives ids and repeats a request until it is acknowledged."""

    def __init__(self, name: str, key: str, ports: list[int], ledger: Ledger, pause: float) -> None:
        super().__init__(name=name, daemon=True)
        self.key, self.ports, self.ledger, self.pause = key, ports, ledger, pause
        self.chance, self.done = random.Random(name), threading.Event()
        self.own: list[Write] = []
        self.session = 0

    def run(self) -> None:
        steps = [self.say, self.remember, self.chat, self.end, self.say, self.recall, self.forget, self.upload]
        try:
            for turn in count():
                # Every kind once, and then at random.
                (steps[turn] if turn < len(steps) else self.chance.choices(steps, [4, 2, 1, 2, 2, 5, 1, 0.3])[0])()
                if self.done.wait(self.pause) and turn >= len(steps):
                    return
        except Exception as error:
            self.ledger.complaints.append(f"{self.name} gave up: {error!r}")

    def post(self, route: str, body: Any) -> Any:
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            status, reply = ask(self.chance.choice(self.ports), self.key, "POST", f"/api/v1/{route}", body)
            self.ledger.answers[str(status or "none")] += 1
            if 200 <= status < 300:
                return reply
            if status not in (0, 503) and (status, route) != (502, "chat"):
                self.ledger.complaints.append(f"{route} answered {status}: {reply}")
            time.sleep(0.3)
        raise TimeoutError(route)

    def _write(self, route: str, marker: str, **body: Any) -> None:
        self.post(route, body := body | {"user": self.name})
        self.own.append(write := Write(route, body, marker))
        self.ledger.writes.append(write)

    def _statement(self) -> tuple[str, str]:
        marker = new_marker(self.chance)
        return marker, f"I own the {self.chance.choice(THINGS)} called {marker.capitalize()}."

    def say(self) -> None:
        marker, text = self._statement()
        message = {"id": f"m{len(self.own)}", "role": "user", "content": text}
        self._write("messages", marker, session=f"s{self.session}", messages=[message])

    def remember(self) -> None:
        marker, text = self._statement()
        self._write("memories", marker, id=f"f{len(self.own)}", text=text)

    def chat(self) -> None:
        marker, text = self._statement()
        self._write("chat", marker, id=f"c{len(self.own)}", session=f"s{self.session}", message=text)

    def end(self) -> None:
        if self.own[-1].body.get("session") == f"s{self.session}":
            self.post("sessions/end", {"user": self.name, "session": f"s{self.session}"})
            self.session += 1

    def recall(self) -> None:
        write = self.chance.choice(self.own)
        found = self.post("recall", {"user": self.name, "query": write.marker, "limit": 50})["results"]
        if any(write.marker in memory["text"].lower() for memory in found) == write.forgotten:
            self.ledger.complaints.append(f"{write.marker} was {'recalled' if write.forgotten else 'not recalled'}")

    def forget(self) -> None:
        """Often something that a worker has in hand. Its request is then sent again, as a late retry would be."""
        write = self.chance.choice([write for write in self.own if write.route != "chat"][-3:])
        self.post("forget", {"user": self.name, "query": write.marker, "all_matches": True})
        write.forgotten = True
        self.post(write.route, write.body)

    def upload(self) -> None:
        statements = dict(self._statement() for _ in range(5))
        session = f"file{len(self.ledger.imports)}"
        messages = [{"session": session, "role": "user", "content": text} for text in statements.values()]
        # For another user, since forgetting cancels one's own uploads.
        self.ledger.imports[self.post(f"imports?user={self.name}-files", messages)["id"]] = list(statements)
