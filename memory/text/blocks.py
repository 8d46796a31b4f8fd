"""Finds the blocks that programs put into a user's message: Recallery's own, and a coding agent's."""

import re

OURS = "profile|agenda|totals|memories|procedures|scratchpad|summary|conversation"
EDITORS = (
    r"system[-_]reminder|task-notification|ide_\w+|pasted_content|(?:local-)?command-[a-z]+|bash-(?:input|stdout|stderr)"
    r"|user-prompt-submit-hook|attached_files|additional_data|file_contents?|environment_(?:details|context)|user_info"
)


def _blocks(names: str, group: str) -> str:
    """A block that is never closed runs to the end, but only if its tag stands alone: "add a <summary> tag" is none."""
    attributes = r"(?:\s[^<>]{0,200})?"
    closing = rf"</(?P={group}){attributes}>"
    return rf"<(?P<{group}>{names}){attributes}>(?:\n.*?(?:{closing}|\Z)|(?:(?!<(?P={group})\b).)*?{closing})"


OUR_BLOCKS = re.compile(_blocks(OURS, "ours"), re.S)
INJECTED = re.compile(_blocks(EDITORS, "injected"), re.S)
