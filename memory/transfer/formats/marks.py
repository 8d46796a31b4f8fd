"""Tick boxes and struck-through text, which say whether a line is true."""

import re

TICKED = re.compile(r"(?:\[[xX✓✔]\](?!\()|[☑☒✅✓✔]\ufe0f?)\s*")
BOX = r"(?:\[\s{0,3}\]|\[[-/?~>]\]|\(\s\)|[☐□◻⬜🔲❌✗✘❎]\ufe0f?)"
# At either end, perhaps in bold, or after a date or a dash.
UNTICKED = re.compile(rf"^[-*_\s]{{0,5}}(?:\[[^\[\]]{{4,80}}\][-.:\s]{{0,4}})?{BOX}(?!\()|\s{BOX}[*_]{{0,2}}$")
STRUCK = re.compile(r"(?<!\\)~~[^\s~]|^~[^\s~\d][^~]*~\W{0,3}$|<(?:s|del|strike)>|[\u0335\u0336]|^<!--", re.I)


def why_not_true(text: str) -> str:
    """The reason to skip it, or nothing."""
    if UNTICKED.search(text):
        return "Its box is not ticked."
    # What is left may say something else: "Takes ~~insulin~~ daily".
    return "It is struck through or commented out, in whole or in part." if STRUCK.search(text) else ""


def without_tick(text: str) -> str:
    return text[tick.end() :] if (tick := TICKED.match(text)) else text
