"""Asks the judge how a later statement stands to an earlier one, and the answerer about a question."""

from typing import NamedTuple

from memory.reader.networks import logistic, run, softmax, vocabulary
from memory.reader.windows import pair_window

WORTH_A_FULL_LOOK, IF_STRICT = 0.08, 0.18  # the screen's chance that the two are related


class Chances(NamedTuple):
    new: float = 1.0
    repeats: float = 0.0
    enriches: float = 0.0
    ends: float = 0.0


def compare(earlier: str, later: str, *, strict: bool = False) -> Chances:
    """`strict` saves time for a caller who will act only on a very sure answer."""
    inputs = vocabulary().inputs([pair_window(vocabulary().tokenizer, earlier, later)])
    screened = run("screen", inputs)
    if logistic(screened["related"]) < (IF_STRICT if strict else WORTH_A_FULL_LOOK):
        return Chances()
    judged = run("judge", {"states": screened["states"], "lines": inputs["lines"]})
    return Chances(*softmax(judged["relations"][0]).tolist())


def chance_of_answering(statement: str, question: str) -> float:
    inputs = vocabulary().inputs([pair_window(vocabulary().tokenizer, statement, question)])
    return logistic(run("answerer", {"states": run("screen", inputs)["states"], "lines": inputs["lines"]})["answers"])
