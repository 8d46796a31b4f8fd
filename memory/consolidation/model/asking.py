"""Asks a model for JSON, and reads whatever comes back."""

import json
import re
from typing import Any

from agents.base.validation import storable
from agents.errors import ProviderError
from agents.models import Agent
from agents.providers.language import Completion, complete, endpoint_of, memory_model, without_reasoning
from agents.runtime.usage import check_token_cap, record_tokens
from memory.consolidation.candidates import Transcript
from memory.text.tokens import count_tokens

MOST_STARTS = 50  # places tried as the start of the JSON
_without_schemas: set[tuple[str, str]] = set()  # servers and models that have refused one


class CutShort(ProviderError):
    def __init__(self) -> None:
        super().__init__("The language model's answer was cut off at its token limit.")


def ask(transcript: Transcript, instructions: str, material: dict[str, Any], schema: dict[str, Any]) -> dict[str, Any]:
    """The answer has the list that the schema's first property names."""
    agent = transcript.agent
    check_token_cap(agent.tenant_id)
    # As JSON, the conversation cannot pose as part of the instructions.
    prompt = [
        {"role": "system", "content": instructions},
        {"role": "user", "content": json.dumps(material, ensure_ascii=False)},
    ]
    answer = _complete(agent, prompt, schema)
    asked = answer.prompt_tokens or count_tokens(instructions + prompt[1]["content"])
    written = answer.completion_tokens or count_tokens(answer.text)
    transcript.prompt_tokens += asked
    transcript.completion_tokens += written
    transcript.raw_output.append(without_reasoning(answer.text))
    record_tokens(agent.tenant_id, asked + written)
    if answer.cut_short:
        raise CutShort
    return read_answer(answer.text, next(iter(schema["properties"])))


def _complete(agent: Agent, prompt: list[dict[str, str]], schema: dict[str, Any]) -> Completion:
    model = memory_model(agent)
    server = endpoint_of(agent).url, model
    if server not in _without_schemas:
        try:
            shape = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": schema}}
            return complete(model, prompt, agent=agent, response_format=shape)
        except ProviderError as error:
            if error.upstream_status not in (400, 422, 501):
                raise
    answer = complete(model, prompt, agent=agent)
    _without_schemas.add(server)
    return answer


def read_answer(text: str, key: str) -> dict[str, Any]:
    """The last object that has the list, wherever prose or a fence puts it. An unreadable answer is an error."""
    text = without_reasoning(text)
    decoder, found, place = json.JSONDecoder(strict=False), None, 0
    for _ in range(MOST_STARTS):
        start = re.compile(r"[{\[]").search(text, place)
        if start is None:
            break
        try:
            value, place = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            place = start.end()
            continue
        if isinstance(value, dict) and isinstance(value.get(key), list):
            found = value
        elif isinstance(value, list) and text.strip("` \n").removeprefix("json").strip() == text[start.start() : place]:
            found = {key: value}
    if found is None:
        raise ProviderError(f"The language model's answer is not JSON with a list of {key}.")
    return found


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
