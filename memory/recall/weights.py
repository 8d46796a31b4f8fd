"""Fitted by `python -m benchmarks.fit`, which prints these tables. docs/recall.md says what each signal is."""

WEIGHTS = {
    "meaning": 0.95,
    "its_facts": 0.6,
    "keywords": 1.0,
    "exact_code": 4.0,
    "keywords_nearby": 2.29,
    "answers_match": 0.55,
    "same_turn_of_talk": 0.16,
    "speaker": 2.5,
    "assistant": -3.23,
    "in_period": 3.85,
    "on_agenda": 12.0,
    "tells_when": 1.59,
    "personal": 0.28,
    "dated": 0.3,
    "substance": 0.33,
    "instruction": 2.5,
    "learned": -0.73,
    "only_asks": -3.0,
    "reranker": 0.4,
}

# The log-odds that anything fits the query, from the evidence of its best candidates.
FIT = {
    "constant": -2.37,
    "log_candidates": -1.27,
    "cosine": 20.67,
    "coverage": 5.85,
    "exact_code": 8.0,
    "in_period": 12.0,
}

# The log-odds that a candidate is wanted, if anything is, from how far its sum is behind the best.
# Set by hand, and gently: a question often has several answers that match it unequally.
STANDING = {"constant": 2.5, "behind_best": -0.5}
