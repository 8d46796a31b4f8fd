"""Puts a statement's words together with what they need in order to stand alone."""


def standing_alone(words: str, *, stem: str = "", subject: str = "", question: str = "") -> str:
    """Such as "I like" + "jazz", "My mum: shes diabetic" or "Any allergies? Sulfa". No word is added or changed."""
    text = _capitalised(f"{stem} {words}".strip())
    if question:
        text = f"{_capitalised(question)} {text}"
    elif subject and not stem:
        text = words
    return f"{_capitalised(subject)}: {text}" if subject else text


def _capitalised(text: str) -> str:
    """Leaves "iPhone", "pg_dump" and "a@b.org" as they are."""
    first = text.partition(" ")[0].rstrip(",.:!?").replace("'", "").replace("’", "").replace("-", "")
    return text[:1].upper() + text[1:] if first.isalpha() and first.islower() else text
