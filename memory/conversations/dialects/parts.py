"""A message's content, which may be a string or a list of parts."""

from collections.abc import Callable
from typing import Any

from agents.errors import Invalid

Part = dict[str, Any]
PartReader = Callable[[Part], Part]  # gives an attachment the shape that its next reader needs

TEXTS = ("text", "input_text", "output_text", "refusal")
THOUGHTS = ("thinking", "redacted_thinking", "reasoning")
ATTACHMENTS = (
    "image_url",
    "input_image",
    "image",
    "input_audio",
    "audio",
    "video_url",
    "file",
    "input_file",
    "document",
)
ATTACHMENT = "[attachment]"


def text_of(content: Any) -> str:
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    parts = [part for part in content if isinstance(part, dict) and part.get("type") not in THOUGHTS]
    texts = [text for part in parts if isinstance(text := part.get("text", part.get("refusal")), str)]
    return "\n".join(texts) or ATTACHMENT * (len(texts) < len(parts))


def has_attachment(content: Any) -> bool:
    return isinstance(content, list) and any(
        isinstance(one, dict) and one.get("type") in ATTACHMENTS for one in content
    )


def read_content(content: Any, attachment: PartReader, field: str) -> str | list[Part]:
    """A string, unless it has attachments. Thoughts are left out."""
    if content is None or isinstance(content, str):
        return content or ""
    parts = []
    for part in records_in(content, field):
        kind = part.get("type", "text")
        if kind in TEXTS:
            parts.append({"type": "text", "text": string_in(part, "refusal" if kind == "refusal" else "text", field)})
        elif kind in ATTACHMENTS:
            parts.append(attachment(part))
        elif kind not in THOUGHTS:
            raise unsupported(f"A part of type `{kind}`", field)
    return parts if has_attachment(content) else text_of(parts)


def records_in(value: Any, field: str) -> list[dict[str, Any]]:
    if not isinstance(value, list) or not all(isinstance(one, dict) for one in value):
        raise Invalid("Must be a list of objects.", field=field)
    return value


def string_in(record: dict[str, Any], name: str, field: str) -> str:
    if not isinstance(value := record.get(name), str):
        raise Invalid(f"`{name}` must be a string.", field=field)
    return value


def unsupported(what: str, field: str) -> Invalid:
    return Invalid(f"{what[:120]} is not supported.", field=field)
