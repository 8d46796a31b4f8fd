"""Loads the trained networks, once for each process, and runs them."""

import os
import threading
from functools import cache

import numpy as np
import onnxruntime

from memory.reader.inputs import WEIGHTS, Vocabulary

NETWORKS = ("tagger", "screen", "judge")  # the screen is the judge's first layers
# Threads that share a core would push each other's weights out of its cache, and crowd out quick requests.
_turns = threading.Semaphore(max((os.cpu_count() or 1) // 2, 1))


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary(WEIGHTS)


@cache
def _session(name: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # With no threads of its own, it survives a fork and leaves the other cores to requests.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(WEIGHTS / f"{name}.onnx", options, providers=["CPUExecutionProvider"])


def load_networks() -> None:
    vocabulary()
    for name in NETWORKS:
        _session(name)


def run(name: str, inputs: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Give it one text at a time. Numbers are rounded to 8 bits by the batch, so texts would affect one another."""
    session = _session(name)
    with _turns:
        return dict(zip((output.name for output in session.get_outputs()), session.run(None, inputs), strict=True))


def softmax(scores: np.ndarray) -> np.ndarray:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return raised / raised.sum(axis=-1, keepdims=True)


def logistic(score: np.ndarray) -> float:
    return float(1 / (1 + np.exp(-score.item())))
