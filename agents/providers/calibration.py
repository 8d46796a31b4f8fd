"""Puts any embedder's cosines on the default one's scale, for which every threshold and weight was set.

E5 gives 0.75 to unrelated texts, and the default 0.05. So each process has the embedder read a few texts, once.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.providers.embeddings import DEFAULT_MODEL, embed

# A question, a statement that answers it, and that statement in other words.
PROBES = [
    ("Where do I live?", "We moved to a flat in Graz last spring.", "My home has been in Graz since the spring."),
    ("What is my job?", "I work night shifts as a nurse.", "I'm a nurse, and I do nights."),
    ("Which pets do I have?", "Our beagle is called Otto.", "We have a dog named Otto."),
    ("Do I have any allergies?", "Penicillin gives me a rash.", "I'm allergic to penicillin."),
    ("What do I drive?", "I bought a used electric car.", "My car is a second-hand electric one."),
    ("What music do I like?", "I mostly listen to old jazz records.", "Jazz on vinyl is my thing."),
    ("Which database do we use?", "The billing service runs on PostgreSQL.", "We keep invoices in Postgres."),
    ("When is my sister's wedding?", "Ines gets married in June.", "My sister's wedding is this June."),
    ("What sport do I play?", "Thursday is my badminton night.", "I play badminton every week."),
    ("How do I like my coffee?", "A flat white with oat milk, no sugar.", "I drink unsweetened oat lattes."),
    ("Which languages do I speak?", "I am fluent in Polish and German.", "I speak Polish, and German too."),
    ("What am I saving for?", "I put money aside for a trip to Peru.", "My savings are for a holiday in Peru."),
]
# The default embedder's mean cosines for the texts that do not, and that do, belong together. A test checks them.
USUAL = {True: (0.07, 0.36), False: (0.09, 0.70)}  # by whether one of the two is a query
LEAST_GAP = 0.01  # an embedder that tells them apart by less cannot be calibrated

_scales: dict[tuple[str, bool], "Scale"] = {}


@dataclass(frozen=True)
class Scale:
    slope: float = 1
    offset: float = 0

    def usual(self, cosine: Any) -> Any:
        """What the default embedder would have given. For a number, an array or a database expression."""
        return cosine if self == Scale() else cosine * self.slope + self.offset


def scale_of(model: str, *, for_queries: bool = False) -> Scale:
    """`model` has just made vectors. Call it outside any transaction."""
    if not model or model.startswith(f"{DEFAULT_MODEL}:"):
        return Scale()
    if (model, for_queries) not in _scales:
        apart, together = mean_cosines(for_queries=for_queries)
        usual_apart, usual_together = USUAL[for_queries]
        slope = (usual_together - usual_apart) / max(together - apart, LEAST_GAP)
        _scales[model, for_queries] = (
            Scale(slope, usual_apart - slope * apart) if together - apart > LEAST_GAP else Scale()
        )
    return _scales[model, for_queries]


def mean_cosines(*, for_queries: bool) -> tuple[float, float]:
    """Of the probes that do not belong together, and of those that do."""
    questions, statements, rewordings = map(list, zip(*PROBES, strict=True))
    others = embed(questions if for_queries else rewordings, hurried=True, as_queries=for_queries)
    cosines = others.vectors @ embed(statements, hurried=True).vectors.T
    together = np.eye(len(PROBES), dtype=bool)
    return float(cosines[~together].mean()), float(cosines[together].mean())
