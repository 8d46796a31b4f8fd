"""Finds the memories that answer a query. docs/recall.md explains the ranking."""

from memory.recall.pipeline import PreparedQuery, Recalled, ask, recall, search_reach
from memory.recall.results import Hit

__all__ = ["Hit", "PreparedQuery", "Recalled", "ask", "recall", "search_reach"]
