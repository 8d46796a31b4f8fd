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
OFF_TOPIC = [
    "Summarise the causes of inflation",
    "How deep is the Baltic Sea?",
    "Write a limerick about a lighthouse",
    "What does a carburettor do?",
    "Sort a linked list in place",
    "When did the Bronze Age end?",
]
# Some embedders put such words near everything, so they show where "unrelated" lies.
CHATTER = [
    "ok thanks, that helps",
    "Sure, here is a shorter version.",
    "can you check this for mistakes",
    "haha no idea why",
    "Good question. It depends on a few things.",
    "hang on a second",
    "What would you like to do next?",
    "it keeps failing with an error",
]
# What `probe` gives for the default embedder, by whether one text of each pair is a query. A test checks them.
USUAL = {True: (0.06, 0.29), False: (0.06, 0.61)}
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
        (unrelated, gap), (usual_unrelated, usual_gap) = probe(for_queries=for_queries), USUAL[for_queries]
        slope = usual_gap / max(gap, LEAST_GAP)
        _scales[model, for_queries] = Scale(slope, usual_unrelated - slope * unrelated) if gap > LEAST_GAP else Scale()
    return _scales[model, for_queries]


def probe(*, for_queries: bool) -> tuple[float, float]:
    """The mean cosine with chatter, and by how much that of the probes which belong together exceeds the others'."""
    questions, statements, rewordings = map(list, zip(*PROBES, strict=True))
    first = embed([*(questions if for_queries else rewordings), *OFF_TOPIC], hurried=True, as_queries=for_queries)
    cosines = first.vectors @ embed([*statements, *CHATTER], hurried=True).vectors.T
    probes, together = cosines[: len(PROBES), : len(PROBES)], np.eye(len(PROBES), dtype=bool)
    return float(cosines[:, len(PROBES) :].mean()), float(probes[together].mean() - probes[~together].mean())
