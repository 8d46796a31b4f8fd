"""Several web processes on one listening socket: forking them, and sharing out the connections."""

import asyncio
import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.sharedctypes import RawArray
from typing import Any

HEAD_START = 0.005  # seconds that a less busy process has to take a new connection
PAUSE = 0.1  # after running out of files


class Team:
    """The first process forks the others, so that all share what it has loaded."""

    def __init__(self, size: int) -> None:
        self.connections = RawArray("i", size)  # how many each has open
        self._waiting = RawArray("i", size)  # of which so many only wait for their turn to write
        self._counting = threading.Lock()
        self.place = 0
        self.others: list[int] = []  # their process ids, in the first only

    @contextmanager
    def waiting(self) -> Iterator[None]:
        with self._counting:
            self._waiting[self.place] += 1
        try:
            yield
        finally:
            with self._counting:
                self._waiting[self.place] -= 1

    @property
    def is_least_busy(self) -> bool:
        loads = [held - waiting for held, waiting in zip(self.connections[:], self._waiting[:], strict=True)]
        return bool(loads[self.place] == min(loads))

    def fork(self) -> None:
        for place in range(1, len(self.connections)):
            if (process_id := os.fork()) == 0:
                # The inherited handler raises, and the exception would run the first process's clean-up here.
                signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
                self.place, self.others = place, []
                return
            self.others.append(process_id)

    def signal_others(self, number: int) -> None:
        for process_id in self.others:
            os.kill(process_id, number)

    def has_lost_one(self) -> bool:
        ended = [process_id for process_id in self.others if os.waitpid(process_id, os.WNOHANG)[0]]
        self.others = [process_id for process_id in self.others if process_id not in ended]
        return bool(ended)

    def leave(self) -> None:
        """The first goes last, and alone cleans up."""
        if self.place:
            os._exit(0)
        while self.others:
            os.waitpid(self.others.pop(), 0)


class Connections(set):
    """Stands in for uvicorn's set, and tells the team its size."""

    def __init__(self, team: Team) -> None:
        self._team = team

    def add(self, connection: Any) -> None:
        super().add(connection)
        self._team.connections[self._team.place] = len(self)

    def discard(self, connection: Any) -> None:
        super().discard(connection)
        self._team.connections[self._team.place] = len(self)


async def accept(listener: socket.socket, team: Team, protocol: Callable[[], asyncio.Protocol]) -> None:
    """One connection at a time. Left to itself, the process that wakes first takes a whole burst, and keeps it."""
    loop, is_waiting = asyncio.get_running_loop(), asyncio.Event()
    listener.setblocking(False)
    while True:
        is_waiting.clear()
        loop.add_reader(listener, is_waiting.set)
        try:
            await is_waiting.wait()
        finally:
            loop.remove_reader(listener)
        if not team.is_least_busy:
            await asyncio.sleep(HEAD_START)
        try:
            accepted, _ = listener.accept()
        except (BlockingIOError, ConnectionError):
            continue
        except OSError:
            await asyncio.sleep(PAUSE)
            continue
        with suppress(OSError):  # the client has gone already
            await loop.connect_accepted_socket(protocol, accepted)
