"""The words that carry what a statement says."""

from memory.text.terms import terms

STEM_PREFIX = 6  # "allergy" and "allergic"
LIGHT = {
    term[:STEM_PREFIX]
    for term in terms(
        """really still currently now actually new old called named name got get own up out every each always
        usually quite big huge anymore longer please user said mentioned like told know again years year one lot
        much whole both"""
    )
} - {"like"}


def content(text: str) -> set[str]:
    return {term[:STEM_PREFIX] if term.isalpha() else term for term in terms(text)} - LIGHT
