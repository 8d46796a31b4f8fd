"""Carries a provider's own fields through a protocol that has no place for them, sealed in one of its opaque items."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from agents.base.sealing import seal, unseal
from agents.errors import ProviderError
from agents.providers.completions import Completion, PromptMessage
from agents.providers.own_fields import own_fields_of, restored

MARK = "recallery:"  # so that no other secret of ours can be passed off as one


def sealed_fields(said: Completion) -> str:
    """Empty unless it calls tools, and has such fields."""
    fields = own_fields_of(said.message) if said.tool_calls else {}
    return seal(MARK + json.dumps(fields)) if fields else ""


def with_carried(messages: list[PromptMessage], carried: Iterable[Any]) -> list[PromptMessage]:
    """What another server sealed is passed over."""
    originals = []
    for sealed in carried:
        with suppress(ProviderError, ValueError):
            if isinstance(sealed, str) and (opened := unseal(sealed)).startswith(MARK):
                originals.append(json.loads(opened.removeprefix(MARK)))
    return restored(messages, originals)
