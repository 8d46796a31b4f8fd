"""Keeps a reasoning model's thoughts apart from its reply."""

import json
import re
from contextlib import suppress
from typing import NamedTuple

TAGS = {"<think>": "</think>", "<thinking>": "</thinking>", "<thought>": "</thought>", "[THINK]": "[/THINK]"}
# Some chat templates write the opening tag into the prompt. The closing one then follows a line or a sentence, or
# comes before the answer's. Anywhere else it is being talked about.
LONE_CLOSING = re.compile(
    r"(?:(?<=[\n.!?])|(?<=[.!?] ))</think(?:ing)?>|(?<=[\w}\]])</think(?:ing)?>(?=\n|\Z|\s*[{\[])"
)
# How Open WebUI writes them into a history.
FOLDED = re.compile(r'\A\s*<details type="reasoning".*?</details>\s*', re.S)


class Parted(NamedTuple):
    text: str = ""
    thought: str = ""


class ThoughtFilter:
    """Parts a reply as it is streamed. With `may_begin_inside`, it holds text back until it knows which it is."""

    def __init__(self, *, may_begin_inside: bool = False) -> None:
        self._held, self._closing = "", ""
        self._may_begin_inside = may_begin_inside
        self._has_thought = self._is_replying = False

    def add(self, piece: str) -> Parted:
        if self._is_replying:
            return Parted(piece)
        self._held += piece
        if self._closing:
            return self._inside()
        opening = self._held.lstrip()
        if tag := next((tag for tag in TAGS if opening.startswith(tag)), None):
            self._held, self._closing = opening.removeprefix(tag), TAGS[tag]
            return self._inside()
        if any(tag.startswith(opening) for tag in TAGS):
            return Parted()
        if self._may_begin_inside and not self._has_thought:
            found = _lone_closing(self._held) if "</think" in self._held[-len(piece) - 12 :] else None
            return self._after(self._held[: found.start()], self._held[found.end() :]) if found else Parted()
        return self.end()

    def end(self) -> Parted:
        """What was held back."""
        held, self._held, self._is_replying = self._held, "", True
        return Parted(thought=held) if self._closing else Parted(held.lstrip() if self._has_thought else held)

    def _inside(self) -> Parted:
        thought, is_closed, rest = self._held.partition(self._closing)
        if is_closed:
            return self._after(thought, rest)
        # The end may be the start of the closing tag.
        thought, self._held = thought[: -len(self._closing)], thought[-len(self._closing) :]
        return Parted(thought=thought)

    def _after(self, thought: str, rest: str) -> Parted:
        self._held, self._closing, self._has_thought = "", "", True
        more = self.add(rest)
        return Parted(more.text, thought + more.thought)


def _lone_closing(text: str) -> re.Match[str] | None:
    """Not one in code, or in a well-formed JSON answer."""
    found = LONE_CLOSING.search(text)
    if not found or "<think" in (before := text[: found.start()]) or before.count("`") % 2:
        return None
    with suppress(ValueError, RecursionError):
        json.loads(text, strict=False)
        return None
    return found


def without_thoughts(text: str) -> str:
    thoughts = ThoughtFilter(may_begin_inside=True)
    return thoughts.add(FOLDED.sub("", text)).text + thoughts.end().text
