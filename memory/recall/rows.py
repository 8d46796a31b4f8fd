"""What gathering hands to scoring. `candidates.COLUMNS` and `FLAGS` list the columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.recall.postings import Postings

NO_VECTOR = -2.0

Rows = dict[str, NDArray[Any]]  # by column


@dataclass(frozen=True)
class Candidates:
    rows: Rows  # in order of session, position and id
    typical: NDArray[np.bool_]  # a fair sample of the reach, which shows what an ordinary cosine is
    postings: Postings
    mean_length: float
