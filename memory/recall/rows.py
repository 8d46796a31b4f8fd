"""What gathering hands to scoring. `candidates.COLUMNS` lists the columns."""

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
    usual_cosines: NDArray[np.float64]  # of the whole reach, or of a fair sample
    postings: Postings
    mean_length: float
    understood: bool  # whether the embedding model could read the query
    on_agenda: list[int]  # ids of the tasks and plans that the query asks for
