"""Gives a fact the category whose examples it is nearest to in meaning."""

from functools import lru_cache

import numpy as np

from agents.providers.embeddings import Vector, embed

# Examples of each category. The nearest one names a memory's category; none of them is ever stored.
EXAMPLES = {
    "identity": ["My name, my age and where I was born", "The city where I live and my address"],
    "health": ["I have a medical condition and take medicine for it", "I was injured and saw a doctor"],
    "people": ["My family, my partner and my children", "I spent time with my friends", "I have a pet"],
    "work": ["My job, my employer and my colleagues", "Our project, its deadline and its software", "My studies"],
    "preferences": ["I like this food and drink", "My favourite music, books and films"],
    "activities": ["My hobbies and the sport that I play", "I went on a trip", "I went to an event"],
    "possessions": ["I own a car, a house and devices", "My money, my rent and my budget"],
}


def nearest_category(vector: Vector, model: str, own: tuple[str, ...]) -> str:
    """An agent's own categories stand beside the built-in ones, each as its own example."""
    names, examples = _examples(model, own)
    return names[int(np.argmax(examples @ vector))]


@lru_cache(maxsize=32)
def _examples(model: str, own: tuple[str, ...]) -> tuple[list[str], Vector]:
    listed = [(name, example) for name, examples in EXAMPLES.items() for example in examples]
    listed += [(name, f"My {name}") for name in own]
    return [name for name, _ in listed], embed([example for _, example in listed]).vectors
