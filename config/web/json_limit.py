"""Refuses a JSON body of very many tiny values as it arrives, since parsing and checking them would take seconds."""

from agents.errors import Invalid

MOST_VALUES = 250_000


class ValueCounter:
    """Counts the commas and opening brackets outside strings, a chunk at a time."""

    def __init__(self) -> None:
        self._count = 0
        self._in_string = False
        self._open_escape = b""  # a backslash that ended the last chunk

    def add(self, chunk: bytes) -> None:
        plain = (self._open_escape + chunk).replace(b"\\\\", b"").replace(b'\\"', b"")
        self._open_escape = b"\\" if plain.endswith(b"\\") else b""
        pieces = plain.split(b'"')
        outside = b"".join(pieces[self._in_string :: 2])
        self._in_string ^= len(pieces) % 2 == 0
        self._count += sum(map(outside.count, (b",", b"[", b"{")))
        if self._count > MOST_VALUES:
            raise Invalid(f"The request body is over the limit of {MOST_VALUES:,} JSON values.")
