"""What every finder of secrets returns."""

from typing import NamedTuple

MASK = "[secret]"


class Finding(NamedTuple):
    start: int
    end: int
    certain: bool = True  # otherwise doubtful: it may be a secret, or may be ordinary words
