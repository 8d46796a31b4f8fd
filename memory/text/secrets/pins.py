"""PINs and short codes in prose, told from India's postcodes and the legs of a chip."""

import re

from memory.text.secrets.findings import Finding
from memory.text.secrets.labels import Label, SecretSort

REACH = 70  # characters
DIGITS = re.compile(r"\d(?:[ -]\d){3,7}(?!\d)|\d{3,4}[ -]\d{3,4}(?![\d-])|\d{3,12}")
NOT_A_CODE = re.compile(
    r"[A-Za-z%/]|[.,:-]\d|[ -](?:digits?|char\w*|times|days|years|bits?|bytes|seconds|[mck]m|euros?|dollars|Zeichen)\b"
)
POSTAL = re.compile(
    r"\b(?:address|post(?:al|code)?|zip|area|deliver\w*|ship\w*|courier|road|street|nagar|sector|district|city|village"
    r"|town|lives?|moved?|india|locality|flat|colony)\b",
    re.I,
)
AFTER_A_PLACE = re.compile(r"[A-Z][a-z]+ ?[,(–-] ?$")
FOR_A_PLACE = re.compile(r" (?:for|of) [A-Z]")
ON_A_CARD = re.compile(r"cv|secur|segur|sicur|back|prüf|crypto|сторон|セキュ|安全")
GUARDED = re.compile(
    r"card|bank|\batm\b|debit|credit|phone|\bsim\b|lock|\bupi\b|account|voicemail|door|alarm|safe|log ?in|\bapp\b|ipad"
    r"|karte|handy|tarjeta|carte|cartão|карт",
    re.I,
)
ELECTRONIC = re.compile(
    r"\b(?:fpga|gpio|chip|board|connector|header|socket|arduino|cpu|bga|signal|ground|version)\b", re.I
)
OWNED = re.compile(r"\b(?:my|our|his|her|your|their|new|meine?|mi|mon|meu|mio|mijn|мой) (?:\w+ )?$", re.I)


def code_at(text: str, start: int, label: Label, *, linked: bool) -> Finding | None:
    """The digits at `start`, if they are the label's code. `linked` says that "is" or the like leads to them."""
    digits = DIGITS.match(text, start)
    if not digits or NOT_A_CODE.match(text, digits.end()):
        return None
    count = sum(map(str.isdecimal, digits[0]))
    found = Finding(*digits.span())
    if label.sort != SecretSort.PIN:
        return (
            found
            if count >= 4 or (label.sort == SecretSort.CODE and (linked or ON_A_CARD.search(label.word)))
            else None
        )
    before = text[max(label.start - REACH, 0) : label.start]
    around = before + text[label.start : max(digits.end(), label.end) + REACH]
    is_guarded = GUARDED.search(around)
    if count < 4 or (ELECTRONIC.search(around) and not is_guarded):
        return None
    if count == 6 and not is_guarded:
        if POSTAL.search(around) or AFTER_A_PLACE.search(before) or not (linked or OWNED.search(before)):
            return None
        if "code" in label.word:
            return found._replace(certain=False) if OWNED.search(before) else None
        if FOR_A_PLACE.match(text, label.end):
            return found._replace(certain=False)
    stands_alone = not before.strip() and not text[digits.end() : digits.end() + REACH].strip(" .")
    return (
        found
        if linked or is_guarded or stands_alone or not text[label.start].islower() or OWNED.search(before)
        else None
    )
