"""Takes a recall's score apart, for the playground. No I/O."""

from dataclasses import dataclass
from typing import NamedTuple

from memory.recall import Hit

WIDTH = 300
LEAST = 0.005  # of a signal that is worth listing
GRAPH = "graph"
# The weights that an agent's settings can change, in the order of their colours.
TERMS = {
    "relevance": "How well it fits the query, from the signals",
    "similarity": "How close it is in meaning, and nothing else",
    "recency": "How lately it happened",
    "importance": "How much it matters",
    "access": "How often it has been used",
}
SIGNALS = {
    "meaning": "Closeness in meaning",
    "its_facts": "A fact from the same message is closer",
    "keywords": "Shares words with the query",
    "keywords_nearby": "It or the messages around it share words",
    "exact_code": "Has the exact code or number",
    "answers_match": "Answers a similar question",
    "same_turn_of_talk": "The speaker's next or last message matches",
    "speaker": "The query names its speaker",
    "assistant": "Said by the assistant or a tool",
    "in_period": "From the time that is asked about",
    "on_agenda": "On the agenda that is asked for",
    "tells_when": "Says when",
    "personal": "In the first person",
    "dated": "Has a time word",
    "substance": "More than a few words",
    "instruction": "A standing instruction",
    "learned": "A learned fact, whose shortness flatters it",
    "only_asks": "Only asks a question",
    "reranker": "The reranker's opinion",
    "currency": "Replaced something that fits, or is itself outdated",
}


class ScorePart(NamedTuple):
    name: str
    colour: int
    value: float | None  # none for what the graph added
    weight: float | None
    share: float  # of the score
    x: float
    width: float


@dataclass(frozen=True)
class Breakdown:
    parts: list[ScorePart]  # they add up to the score
    signals: list[tuple[str, float]]  # behind its relevance, if that counts at all


def break_down(hit: Hit) -> Breakdown:
    blend = hit.explanation["blend"] if hit.explanation else {}
    parts: list[ScorePart] = []

    def add(name: str, value: float | None, weight: float | None, share: float) -> None:
        x, colour = sum(part.share for part in parts) * WIDTH, [*TERMS, GRAPH].index(name)
        parts.append(ScorePart(name, colour, value, weight, share, round(x, 1), round(share * WIDTH, 1)))

    for name in TERMS:
        if (term := blend.get(name)) and term["weight"]:
            add(name, term["value"], term["weight"], term["value"] * term["weight"])
    if hit.path and (carried := hit.score - sum(part.share for part in parts)) > 1e-4:
        add(GRAPH, None, None, carried)
    counted = hit.contributions if any(part.name == "relevance" for part in parts) else {}
    signals = [(SIGNALS.get(name, name), worth) for name, worth in counted.items() if abs(worth) >= LEAST]
    return Breakdown(parts, sorted(signals, key=lambda signal: -signal[1]))
