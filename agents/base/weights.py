"""How much relevance, age, importance and use count when an agent recalls."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import models


class Ranking(models.TextChoices):
    RELEVANCE = "relevance"
    CLASSIC = "classic"


PRESETS: dict[str, dict[str, float]] = {
    Ranking.RELEVANCE: {
        "relevance": 0.98,
        "similarity": 0,
        "recency": 0.005,
        "importance": 0.01,
        "access": 0.005,
    },
    Ranking.CLASSIC: {
        "relevance": 0,
        "similarity": 0.40,
        "recency": 0.25,
        "importance": 0.25,
        "access": 0.10,
    },
}


def blend_weights(ranking: str, overrides: dict[str, float]) -> dict[str, float]:
    """Weights that add up to 1, which keeps a score between 0 and 1."""
    weights = PRESETS[ranking] | overrides
    total = sum(weights.values())
    return {name: weight / total for name, weight in weights.items()} if total else PRESETS[ranking]


def validate_weights(overrides: Any) -> None:
    names = PRESETS[Ranking.RELEVANCE].keys()
    if not isinstance(overrides, dict) or overrides.keys() - names:
        raise ValidationError(f"Must be an object with any of: {', '.join(names)}.")
    if not all(type(weight) in (int, float) and 0 <= weight <= 1 for weight in overrides.values()):
        raise ValidationError("Each weight must be a number from 0 to 1.")
