"""A statement's sort and category: the tagger's, except where its wording settles them."""

import re

from memory.reader.tagging import Tagged
from memory.reader.windows import Utterance
from memory.text.common_words import RELATIONS
from memory.text.employment import tells_of_a_job
from memory.text.homes import BARE_MOVE
from memory.text.sentences import Span
from memory.text.terms import terms
from memory.text.terse import GIVES_A_NAME, in_full

# A fact is kept for good, and these sorts are not, so they take more than a bare majority.
SURE_SORT = {"state": 0.7, "event": 0.55, "amount": 0.5}
BEGINS_A_STATE = re.compile(r"\b(?:moved|relocated|switched) to\b", re.I)  # so it must be able to end
ASKS_NICELY = re.compile(r"\b(?:please|pls|plz|thanks|thx)\b", re.I)


def sort_of(tagged: Tagged, span: Span) -> str:
    sorts, words = tagged.sorts(span), span.of(tagged.lines[-1].text)
    if BEGINS_A_STATE.search(words):
        sorts["fact"] += sorts.pop("event")
    sort = likeliest({sort: chance for sort, chance in sorts.items() if chance >= SURE_SORT.get(sort, 0)})
    is_asked = sort == "fact" and tagged.category(span) == "instructions" and ASKS_NICELY.search(words)
    return "instruction" if is_asked else sort


def category_of(tagged: Tagged, span: Span) -> str:
    category, words = tagged.category(span), span.of(tagged.lines[-1].text)
    if GIVES_A_NAME.match(words) and _follows_news_of_someone(tagged, span):
        return "people"
    if category == "work" and BARE_MOVE.match(words):  # with no "I", any move sounds like one at work
        return Tagged([Utterance(full := in_full(words))]).category(Span(0, len(full)))
    return "work" if category != "health" and tells_of_a_job(words) else category


def _follows_news_of_someone(tagged: Tagged, span: Span) -> bool:
    """As "name is Oliver" follows "my sister had a baby!"."""
    *before, message = tagged.lines
    own = [line.text for line in before if line.by_user]
    return not RELATIONS.isdisjoint(terms(message.text[: span.start].strip() or "".join(own[-1:])))


def likeliest(chances: dict[str, float]) -> str:
    return max(chances, key=chances.__getitem__)
