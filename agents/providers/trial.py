"""Calls each of an agent's models once, to test the connection."""

import time
from collections.abc import Callable
from functools import partial

from agents.errors import ProviderError
from agents.models import Agent
from agents.providers.embeddings import embed
from agents.providers.language import chat_model, complete, memory_model, summary_model

GREETING = [{"role": "user", "content": "Answer with one word: ready?"}]


def try_models(agent: Agent) -> str:
    """Calls each model that the agent uses, once, and says how long each took."""
    names = dict.fromkeys(filter(None, (chat_model(agent), memory_model(agent), summary_model(agent))))
    trials: dict[str, Callable[[], object]] = {name: partial(complete, name, GREETING, agent=agent) for name in names}
    reports = [] if names else ["No language model is connected"]
    for name, trial in (trials | {"The embedder": partial(embed, ["Ready?"])}).items():
        began = time.monotonic()
        try:
            trial()
        except ProviderError as error:
            raise ProviderError(f"Agent {agent.name}: {name} failed. {error}") from None
        reports.append(f"{name} answered in {(time.monotonic() - began) * 1000:,.0f} ms")
    return f"Agent {agent.name}: {'. '.join(reports)}."
