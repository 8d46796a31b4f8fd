"""Writes remembered text into a prompt so that it can neither close its block nor pose as a turn of its own."""

import regex

from memory.text.blocks import OURS

ROLES = "system developer assistant human instructions im_start im_end start_of_turn end_of_turn".split()
_NAMES = "|".join(r"\p{Cf}*".join(name) for name in (*OURS.split("|"), *ROLES))
# Not in "List<Profile>" or "n < summary.length".
OPENS_A_TAG = regex.compile(
    rf"[<＜](?=[|｜]|[\s\p{{Cf}}]{{0,20}}[/／][\s/\p{{Cf}}]{{0,20}}(?:{_NAMES})\b"
    rf"|(?!(?-i:(?<=[A-Z]\w{{0,30}}<)[A-Z][a-z]))[\s\p{{Cf}}]{{0,20}}(?:{_NAMES})(?:[\s\p{{Cf}}]*[>＞]| \w+=))",
    regex.I,
)
CODE_LINE = regex.compile(
    r"^(?:\s+\S|(?:[$#]|>>>) |[-\w.]+ ?= ?\S|[a-z_][-\w.]*:(?: \S+)?$|\[[\w.]+\]$|<\w|//|\||[A-Z]{3,10} \S|Traceback "
    r"|\w+Error\b|(?:let|var|const) \w+ ?[=:]|from \S+(?:$| import| [a-z]$)|select .*[*,_]|where .*[=<>]"
    r"|(?:def|class|import|return|func|fn|sudo|git|npm|pip|cd|docker|kubectl|curl|apt|export|mkdir)\b)"
    r"|[;{}(\[\\]$|\w\([^()]*\):?$| --\w| && "
)
ONE_LINE_OF_CODE = regex.compile(r"`|[;{}]\s*$|\w\([^()]*\)|\b(?:SELECT|INSERT|UPDATE)\b")


def as_data(text: str) -> str:
    """Prose goes on one line. Code keeps its lines, within a fence that is longer than any of its own."""
    text = OPENS_A_TAG.sub("&lt;", text) if "<" in text or "＜" in text else text
    if len(text.strip().splitlines()) < 2 or not is_code(text):
        return " ".join(text.split())
    fence = "`" * max([3, *(len(run) + 1 for run in regex.findall("`+", text))])
    return "\n".join(["", fence, text.rstrip().lstrip("\n"), fence])


def is_code(text: str) -> bool:
    lines = [line.rstrip() for line in text.splitlines() if line.strip()]
    if len(lines) < 2:
        return bool(ONE_LINE_OF_CODE.search(text))
    return "```" in text or 2 * sum(bool(CODE_LINE.search(line[:300])) for line in lines) >= len(lines)
