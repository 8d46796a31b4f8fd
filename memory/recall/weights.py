"""Fitted by `python -m benchmarks.fit`, which prints these tables. docs/recall.md says what each signal is."""

WEIGHTS = {
    "meaning": 0.93,
    "keywords": 0.4,
    "exact_code": 4.0,
    "keywords_nearby": 3.22,
    "answers_match": 0.43,
    "same_turn_of_talk": 0.11,
    "speaker": 2.59,
    "assistant": -3.35,
    "in_period": 4.22,
    "tells_when": 1.63,
    "personal": 0.44,
    "dated": 0.39,
    "substance": 0.79,
    "instruction": 2.58,
    "learned": 0.0,
    "only_asks": -3.0,
    "reranker": 0.4,
}

# The log-odds that anything fits the query, from the evidence of its best candidates.
FIT = {
    "constant": -3.12,
    "log_candidates": -0.91,
    "cosine": 17.74,
    "coverage": 5.46,
    "exact_code": 8.0,
    "in_period": 12.0,
}

# The log-odds that a candidate is wanted, if anything is, from how far its sum is behind the best.
# Set by hand, and gently: a question often has several answers that match it unequally.
STANDING = {"constant": 2.5, "behind_best": -0.5}
