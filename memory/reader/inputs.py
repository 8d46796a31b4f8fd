"""The vocabulary that both networks share, and the arrays that they are given."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from memory.reader.windows import PADDING, Tokens

WEIGHTS = Path(__file__).parent / "weights"
LAST_LINE = 10_000  # which padding is on, so that no token sees it


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._vectors = np.load(folder / "vectors.npy", mmap_mode="r")

    def inputs(self, windows: Sequence[Tokens]) -> dict[str, np.ndarray]:
        return {
            "vectors": self._vectors[_padded([window.ids for window in windows], PADDING)].astype(np.float32),
            "roles": _padded([window.roles for window in windows], 0),
            "lines": _padded([window.lines for window in windows], LAST_LINE),
        }


def _padded(rows: list[list[int]], filler: int) -> np.ndarray:
    longest = max(map(len, rows))
    return np.array([row + [filler] * (longest - len(row)) for row in rows], dtype=np.int64)
