"""Why a decision was made, for the person it is about. The log's own wording is for operators."""

import re

from agents.pages.wording import TECHNICAL
from memory.editing.validity import REINSTATED
from memory.models import Decision

BY_VERDICT = {
    "add": "It was new.",
    "update": "It adds to what was known.",
    "supersede": "It takes the place of what was known.",
    "repeat": "It was known already.",
    "ignore": "There was nothing in it to keep.",
}
# By how the log's reason begins. An empty wording leaves it to the verdict.
REWORDINGS = {
    REINSTATED: "Made current again.",
    "Nothing known says this": "It was new.",
    "The reader gives it a chance": "It seemed to end what was known.",
    "It may end what was known": "It may end something that was known, so you are asked on About you.",
    "Confirmed as the replacement": "You said that the earlier one is no longer true.",
    "Confirmed as still true": "You said that it is still true.",
    "Deleted by a model": "The assistant put it in the archive.",
    "Archived: it was passing": "It was a passing thing and hardly used, so it went to the archive.",
    "Its importance is under": "It seemed too slight to keep.",
    "The user did not say it": "You did not say it.",
    "The built-in reader understands only": "Facts are learned only from English. The words can still be searched.",
    "It conflicts with a memory that is pinned": "It conflicts with something pinned or set by hand, so both are kept.",
    "Its metadata marks it": "The app that sent it marked it as another event.",
    "It has other metadata": "The app that sent it gave it other details, so both are kept.",
    "A record with the caller's own id": "The app that sent it keeps it as an entry of its own.",
    "It was said in a role": "It was said in a role-play.",
    "The model's verdict was unknown": "It was unclear how it fits with what was known, so nothing else changed.",
    "The model would have combined": "It is about someone else than a similar memory, so both are kept.",
    "The model's combined wording": "It could not be joined with a similar memory, so both are kept.",
    "The model gave no reason": "",
    "The model's reason was removed": "",
}
EDITED = {
    "text": "wording",
    "summary": "summary",
    "kind": "type",
    "category": "topic",
    "tags": "tags",
    "metadata": "attached details",
    "importance": "importance",
    "confidence": "certainty",
    "occurred_at": "date",
    "expires_at": "expiry date",
}


def reason_for(decision: Decision) -> str:
    reason = decision.reason
    if reason.startswith("Edited directly"):
        return _edit(decision.before.get("fields", {}))
    if feedback := re.fullmatch(r"Feedback: (\w+)\.(.*)", reason, re.S):
        return f"Rated as {feedback[1].replace('_', ' ').lower()}.{feedback[2]}"
    reason = next((plain for opening, plain in REWORDINGS.items() if reason.startswith(opening)), reason)
    # A model writes reasons of its own, and may name the numbers or the verdicts that it was offered.
    is_technical = TECHNICAL.search(reason) or re.search(r"\b(?:ADD|UPDATE|DELETE|NOOP)\b|\[\d+\]", reason)
    return reason if reason and not is_technical else BY_VERDICT[decision.verdict]


def _edit(earlier: dict[str, object]) -> str:
    parts = [name for field, name in EDITED.items() if field in earlier]
    said = [f"Its {' and '.join(parts)} {'was' if len(parts) == 1 else 'were'} changed."] if parts else []
    if "pinned" in earlier:
        said.append("It was unpinned." if earlier["pinned"] else "It was pinned.")
    return " ".join(said) or "It was edited."
