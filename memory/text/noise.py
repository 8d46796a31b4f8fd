"""Takes out of a programmer's prompt what they did not write: injected reminders, logs and the contents of files."""

import re
from itertools import groupby

from memory.text.blocks import INJECTED, OUR_BLOCKS

LEFT_OUT = "[omitted: code or log]"
FENCED = re.compile(r"```.*?(?:```|\Z)", re.S)
LONGEST_SNIPPET = 300  # characters of fenced code that stay
MACHINE_LINE = re.compile(
    r"""\s*(?:
        \[?(?:\d{4}-\d\d-\d\d[T\ ]|[A-Z][a-z]{2}\ +\d+\ )?\d\d:\d\d:\d\d
      | \[?(?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR|FATAL|FAIL(?:ED)?|PASS(?:ED)?|E\ \ |npm\ (?:ERR|WARN|error|warn))\b
      | Traceback\ \( | File\ ".+",\ line | at\ \S+.*(?::\d+|\))$ | [\w.]+(?:Error|Exception)\b:
      | \d+(?:→|\t|\ ?\|) | diff\ --git | @@\ | [+-]{3}\ \S | [$>]\ \S | \S+\.\w+:\d+
      | (?:def|class|import|from|const|let|var|function|return|export|func|fn)\ .*[=(){};:]\s*$ | (?:\#|//)[ ]
      | .*[{};]\s*$ | [\w.\[\]"']+\ ?=\ ?\S
    )|(?:\ {4}|\t)\s*[^\s*-]""",
    re.X,
)


def without_noise(prompt: str) -> str:
    text = OUR_BLOCKS.sub("", INJECTED.sub("", prompt))
    text = FENCED.sub(
        lambda found: found[0].replace("\n", "\0") if len(found[0]) <= LONGEST_SNIPPET else LEFT_OUT, text
    )
    lines = []
    for is_noise, run in groupby(
        text.splitlines(), lambda line: "\0" not in line and bool(MACHINE_LINE.match(line[:500]))
    ):
        found = list(run)
        lines += [LEFT_OUT] if is_noise and len(found) > 1 else found
    return "\n".join(lines).replace("\0", "\n").strip()
