"""Tells a repeated write from another one that reuses the caller's id."""

from agents.errors import Conflict
from memory.models import Decision, Memory, Verdict
from memory.text.secrets import MASK


class IdTaken(Conflict):
    def __init__(self, advice: str) -> None:
        super().__init__(advice, field="id")


def has_words(memory: Memory, text: str) -> bool:
    """Whether the text is the memory's wording, now or when it was first stored."""
    if _is_masking_of(memory.text, text):
        return True
    log = Decision.objects.filter(memory=memory).order_by("pk")
    added = log.filter(verdict__in=[Verdict.ADD, Verdict.SUPERSEDE]).values_list("text", flat=True)
    rewritten = log.filter(before__fields__has_key="text").first()
    originals = [*added[:1], *([rewritten.previous_text or ""] if rewritten else [])]
    return any(_is_masking_of(original, text) for original in originals)


def _is_masking_of(stored: str, text: str) -> bool:
    """Each mask may stand for anything, since what is masked depends on the release and on the agent."""
    if MASK not in stored:
        return stored == text
    first, *middle, last = stored.split(MASK)
    if not (text.startswith(first) and text.endswith(last)):
        return False
    reached, end = len(first), len(text) - len(last)
    for part in middle:
        if (found := text.find(part, reached, end)) < 0:
            return False
        reached = found + len(part)
    return reached < end
