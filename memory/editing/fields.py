"""Checks and tidies the fields that a caller may set on a memory."""

from typing import Any

from django.conf import settings

from agents.base.validation import check_id, check_json, check_time, clean_text
from agents.errors import Invalid
from memory.models import (
    LEARNED_KINDS,
    Kind,
)
from memory.store.graph.store import MOST_TAGS
from memory.text.secrets import mask_within
from memory.text.sentences import PIECE_SIZE


def clean_fields(fields: dict[str, Any], *, mask: bool = False) -> dict[str, Any]:
    cleaned = dict(fields)
    if "text" in fields:
        cleaned["text"] = clean_text(fields["text"], "text", limit=settings.MAX_MEMORY_CHARS).strip()
    if "summary" in fields:
        cleaned["summary"] = clean_text(fields["summary"], "summary", limit=PIECE_SIZE, allow_blank=True).strip()
    if fields.get("kind", Kind.SEMANTIC) not in LEARNED_KINDS:
        raise Invalid(f"Must be one of: {', '.join(LEARNED_KINDS)}.", field="kind")
    if fields.get("external_id") is not None:
        check_id(fields["external_id"], "id")
    if fields.get("category"):
        check_id(fields["category"], "category")
    if fields.get("speaker"):
        clean_text(fields["speaker"], "speaker", limit=settings.MAX_ID_CHARS, allow_blank=True)
    if len(fields.get("tags", ())) > MOST_TAGS:
        raise Invalid(f"Over the limit of {MOST_TAGS} tags.", field="tags")
    if "tags" in fields:
        cleaned["tags"] = list(dict.fromkeys(check_id(tag, "tags") for tag in fields["tags"]))
    if "metadata" in fields:
        if not isinstance(fields["metadata"], dict):
            raise Invalid("Must be a JSON object.", field="metadata")
        check_json(fields["metadata"], "metadata")
    for name in ("occurred_at", "expires_at"):
        if fields.get(name):
            cleaned[name] = check_time(fields[name], name)
    for name in cleaned.keys() & {"text", "summary", "category", "tags", "metadata"} if mask else ():
        cleaned[name] = mask_within(cleaned[name])
    return cleaned
