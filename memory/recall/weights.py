"""Fitted by `python -m benchmarks.fit`, which prints this table. docs/recall.md says what each signal is."""

WEIGHTS = {
    "meaning": 0.6,
    "keywords": 1.0,
    "exact_code": 4.0,
    "keywords_nearby": 2.6,
    "answers_match": 0.35,
    "same_turn_of_talk": 0.1,
    "stretch_keywords": 0.6,
    "stretch_best": 0.45,
    "speaker": 2.5,
    "assistant": -2.9,
    "in_period": 4.6,
    "tells_when": 1.5,
    "personal": 0.55,
    "dated": 0.4,
    "substance": 1.4,
    "instruction": 2.5,
    "only_asks": -3.0,
    "reranker": 0.4,
}

# From a weighted sum to the odds that the memory is wanted. The `best_` terms are the same for all of one
# query's candidates: they say whether anything fits, and leave the order alone.
CALIBRATION = {
    "constant": -5.0,
    "sum": 0.5,
    "best_sum": -0.2,
    "best_cosine": 4.0,
    "best_coverage": 2.0,
    "best_exact_code": 2.0,
    "best_in_period": 1.0,
}
