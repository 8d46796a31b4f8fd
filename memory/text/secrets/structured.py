"""Masks the secrets in parsed JSON, where a key can be the label of its value."""

import re
from typing import Any

from memory.text.secrets.assignments import SUFFIX, holds_secret
from memory.text.secrets.cards import NUMBER, find_cards
from memory.text.secrets.findings import MASK
from memory.text.secrets.labels import find_labels
from memory.text.secrets.scanning import mask_secrets

KEY_CHARS = 100  # of the end of a key


def mask_within(value: Any) -> Any:
    """A copy of parsed JSON with its secrets masked."""
    return _masked(value, "", "")


def _masked(value: Any, key: str, path: str) -> Any:
    """`key` is what the value is stored under, and `path` is the keys down to it."""
    if isinstance(value, dict):
        # {"name": "DB_PASSWORD", "value": "..."}
        named = next((value[field] for field in ("name", "key") if isinstance(value.get(field), str)), key)
        return {
            name: _masked(inner, (named if name == "value" else name)[-KEY_CHARS:], f"{path} {name}"[-KEY_CHARS:])
            for name, inner in value.items()
        }
    if isinstance(value, list):
        return [_masked(inner, re.sub(r"(?<!s)s$", "", key), path) for inner in value]
    if isinstance(value, bool) or not isinstance(value, str | int):
        return value
    text = str(value)
    if any(SUFFIX.fullmatch(key, label.end) and holds_secret(key, label, text) for label in find_labels(key)):
        return MASK
    if NUMBER.fullmatch(text):
        return MASK if any(found.certain for found in find_cards(text, path)) else value
    return mask_secrets(value) if isinstance(value, str) else value
