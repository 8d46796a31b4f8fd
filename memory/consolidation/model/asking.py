"""Asks a model for JSON, and reads whatever comes back."""

import json
import re
from bisect import bisect_right
from itertools import accumulate
from typing import Any

from agents.base.validation import storable
from agents.errors import PromptTooLong, ProviderError
from agents.models import Agent
from agents.providers.language import memory_model
from agents.providers.schemas import complete_with_schema, read_answer
from agents.runtime.usage import check_token_cap, record_tokens
from memory.consolidation.candidates import Transcript
from memory.text.tokens import count_tokens

PROMPT_SHARE = 0.65  # of the window. The rest is for the answer, which is longer than a reply in chat.


class CutShort(ProviderError):
    def __init__(self) -> None:
        super().__init__("The language model's answer was cut off at its token limit.")


def room_for_material(agent: Agent, instructions: str) -> int:
    """In tokens. Ollama cuts a longer prompt without saying so."""
    return int(agent.context_window * PROMPT_SHARE) - count_tokens(instructions)


def size_of(material: Any) -> int:
    return count_tokens(json.dumps(material, ensure_ascii=False))


def as_many_as_fit(items: list[Any], tokens: int) -> list[Any]:
    return items[: bisect_right(list(accumulate(map(size_of, items))), tokens)]


def ask(transcript: Transcript, instructions: str, material: dict[str, Any], schema: dict[str, Any]) -> dict[str, Any]:
    """The answer has the list that the schema's first property names."""
    agent = transcript.agent
    check_token_cap(agent.tenant_id)
    if size_of(material) > room_for_material(agent, instructions):
        raise PromptTooLong
    # As JSON, the conversation cannot pose as part of the instructions.
    prompt = [
        {"role": "system", "content": instructions},
        {"role": "user", "content": json.dumps(material, ensure_ascii=False)},
    ]
    answer, _ = complete_with_schema(agent, memory_model(agent), prompt, schema)
    asked = answer.prompt_tokens or count_tokens(instructions + prompt[1]["content"])
    written = answer.completion_tokens or count_tokens(answer.text)
    transcript.prompt_tokens += asked
    transcript.completion_tokens += written
    transcript.raw_output.append(answer.text)
    record_tokens(agent.tenant_id, asked + written)
    if answer.cut_short:
        raise CutShort
    if answer.shortfall:
        raise ProviderError(answer.shortfall, transient=False)
    return read_answer(answer.text, next(iter(schema["properties"])))


def text_in(record: dict[str, Any], key: str, limit: int) -> str:
    value = record.get(key)
    return storable(value).strip()[:limit] if isinstance(value, str) else ""


def list_in(record: dict[str, Any], key: str) -> list[Any]:
    value = record.get(key)
    return value if isinstance(value, list) else [] if value is None else [value]


def number_in(record: dict[str, Any], key: str, default: float) -> float:
    value = record.get(key)
    return float(value) if isinstance(value, int | float) and 0 <= value <= 1 else default


def index_of(value: Any) -> int | None:
    return int(value) if type(value) in (int, str) and re.fullmatch(r"[0-9]{1,6}", str(value)) else None
