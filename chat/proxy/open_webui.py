"""Tells a user's own words from the prompts that Open WebUI writes in their name."""

import re
from collections.abc import Sequence
from typing import Any

from memory.conversations.dialects.parts import text_of

TEMPORARY_CHAT = re.compile(r"temporary:|local(?::|$)")  # how its ids for them begin
# For titles, tags, follow-ups and searches; for merging replies; for an emoji in a call; for its own memory.
HOUSEKEEPING = (
    "### Task:",
    "You have been provided with a set of responses from various models",
    "Your task is to reflect the speaker's likely facial expression",
    "Review the completed conversation turn and decide",
)
CHOOSES_A_TOOL = "Available Tools: "
END_OF_SOURCES = re.compile(r"</source>\s{0,20}</context>")
CODE_INTERPRETER = "\n\n#### Code Interpreter\n\nYou have access to"


def own_words(content: Any) -> str:
    """Without the sources and the files that go in front of them, and the instructions that follow."""
    if isinstance(content, list):
        return text_of([_with_own_words(part) for part in content]).lstrip("\n")
    text = text_of(content)
    if "<source id=" in text and len(pieces := END_OF_SOURCES.split(text)) > 1:
        text = _after(pieces[-1].lstrip(), "<user_query>", "</user_query>")
    return _after(text, "<attached_files>\n", "</attached_files>").partition(CODE_INTERPRETER)[0]


def _with_own_words(part: Any) -> Any:
    has_text = isinstance(part, dict) and isinstance(part.get("text"), str)
    return part | {"text": own_words(part["text"])} if has_text else part


def _after(text: str, opening: str, closing: str) -> str:
    return text.partition(closing)[2].lstrip() if text.startswith(opening) and closing in text else text


def is_housekeeping(question: str, sent: Sequence[dict[str, Any]]) -> bool:
    chooses_a_tool = sent[0]["role"] == "system" and text_of(sent[0].get("content")).startswith(CHOOSES_A_TOOL)
    return question.startswith(HOUSEKEEPING) or (chooses_a_tool and question.startswith(("History:\n", "Query: ")))
