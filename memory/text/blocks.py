"""Finds the blocks that programs put into a user's message: Recallery's own, and a coding agent's."""

import re

OURS = "profile|agenda|totals|memories|procedures|scratchpad|summary|conversation"
OUR_BLOCKS = re.compile(rf"<({OURS})>.*?(?:</\1>|\Z)", re.S)
EDITORS = (
    r"system[-_]reminder|task-notification|ide_\w+|pasted_content|(?:local-)?command-[a-z]+|bash-(?:input|stdout|stderr)"
    r"|user-prompt-submit-hook|attached_files|additional_data|file_contents?|environment_(?:details|context)|user_info"
)
INJECTED = re.compile(rf"<({EDITORS})(?:\s[^<>]*)?>.*?(?:</\1(?:\s[^<>]*)?>|\Z)", re.S)
