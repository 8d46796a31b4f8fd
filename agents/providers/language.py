"""The optional language model."""

from dataclasses import dataclass
from typing import Any

from django.conf import settings

from agents.models import Agent
from agents.providers import remote
from agents.validation import storable

PromptMessage = dict[str, Any]


@dataclass(frozen=True)
class Completion:
    text: str
    cut_short: bool
    prompt_tokens: int
    completion_tokens: int


def chat_model(agent: Agent) -> str:
    """The model's name, or '' when none is connected."""
    return agent.chat_model or settings.CHAT_MODEL


def memory_model(agent: Agent) -> str:
    return agent.memory_model or settings.MEMORY_MODEL or chat_model(agent)


def complete(model: str, messages: list[PromptMessage], **options: Any) -> Completion:
    client = remote.client(settings.OPENAI_BASE_URL, settings.OPENAI_API_KEY)
    if not settings.OPENAI_BASE_URL:
        options["store"] = False  # OpenAI may log by default; other servers may refuse the parameter
    with remote.calling("language model"):
        reply = client.chat.completions.create(model=model, messages=messages, **options)  # type: ignore[arg-type]
        choice = reply.choices[0]
        return Completion(
            text=storable(choice.message.content or choice.message.refusal or ""),
            cut_short=choice.finish_reason == "length",
            prompt_tokens=int((reply.usage and reply.usage.prompt_tokens) or 0),
            completion_tokens=int((reply.usage and reply.usage.completion_tokens) or 0),
        )
