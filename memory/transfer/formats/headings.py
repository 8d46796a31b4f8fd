"""Tells a heading that only sorts facts ("Food") from one that changes what they mean ("Never eats", "My wife")."""

import re

# Any other word keeps a heading in its items' text: a needless heading costs less than a lost "not".
TOPICS = frozenset(
    """food drink drinks hobbies interests work career job education health home family travel music sport sports
    fitness finance money pets languages skills tech technology tools projects habits routine lifestyle relationships
    preferences instructions identity background context communication style personal professional general other misc
    miscellaneous""".split()
)
TITLE_WORDS = frozenset(
    """memory memories facts notes profile summary list export exported saved stored information info details basics
    things know remember remembered important key current about me myself you user my your i here s is are what
    everything all the a of to and on from for sure chatgpt claude mem0""".split()
)


def is_title(heading: str) -> bool:
    """As "Things to know", which adds nothing even to an item of one word."""
    return _words(heading) <= TITLE_WORDS


def is_topic(heading: str) -> bool:
    return _words(heading) <= TITLE_WORDS | TOPICS


def _words(heading: str) -> set[str]:
    return {word for word in re.findall(r"\w+", heading.lower()) if not word.isdigit()}
