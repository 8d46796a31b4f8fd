"""Reads what a message wants from memory: the agenda, a total, the past, suggestions, or one thing."""

import re
from dataclasses import dataclass
from datetime import datetime

from memory.text.dates import Period, find_periods
from memory.text.schedule import day_for
from memory.text.terms import stem, terms

LONGEST_PLAIN = 14  # words
LONGEST_ABOUT_THE_AGENDA = 300  # characters
ASKS_FOR_TASKS = re.compile(
    r"\b(?:to-?dos?|to[ -]do list|(?:my|our|the) (?:task )?list|tasks|chores|errands|reminders|outstanding|on my plate"
    r"|(?:need|have|got|left|supposed|meant) to (?:do|get done)|left to|(?:open|my|any) (?:\w+ )?(?:tickets|complaints)"
    r"|(?:still|['’]s|is) (?:open|pending|due))\b",
    re.I,
)
ASKS_FOR_PLANS = re.compile(
    r"\b(?:coming up|upcoming|calendar|diary|(?:my|the) (?:schedule|agenda)|(?:any|my|what|which|next) (?:\w+ )?"
    r"(?:appointments?|appts?|plans|meetings|events)|(?:got|have) (?:planned|booked|scheduled|on\W*$)"
    r"|my (?:day|week|weekend|month) (?:look|like))",
    re.I,
)
ASKS_ABOUT_A_DAY = re.compile(
    r"\b(?:what(?:['’]?s| is| are| am| do| does| have)?|wh?ats?|anything|am i|do i have|have i got)\b", re.I
)
AGENDA_WORDS = frozenset(
    map(
        stem,
        """todo list task chore errand reminder remind outstanding plate need got get left remain supposed meant open
        still pending due come up upcoming calendar diary schedule agenda appointment plan meeting event booked next
        anything everything thing stuff happening going free busy look like show tell give update status current now
        please pls hey hi ok wat wats u again all else today tonight tomorrow day week weekend month morning afternoon
        evening s dos appt read run through quick rundown check know let left currently right""".split(),
    )
)
LOOKS_BACK = re.compile(
    r"\b(?:did|was|were|had|happened|said|told|been|used? to|before|previous(?:ly)?|former(?:ly)?|old|ever|ago|history"
    r"|earlier|originally|first|chang(?:e|ed|es)|back then|in the past|last (?!name)\w+|(?:19|20)\d\d"
    r"|ha(?:s|ve) (?:\w+ ){1,2}(?:\w+(?:ed|en)|done|made|read|bought|won|met|gone))\b",
    re.I,
)
ASKS_WHAT_WAS = re.compile(
    r"\b(?:used? to|before|previous(?:ly)?|former(?:ly)?|(?<!how )old|originally|back then)\b", re.I
)
WANTS_SUGGESTIONS = re.compile(
    r"\b(?:suggest\w*|recommend\w*|recs?|ideas?|^plan|(?:me|us|you|to|please) plan|planning (?:an?|my|our)"
    r"|itinerary|(?:should|shall|could) (?:i|we)"
    r"|can (?:i|we) (?:do|go|make|cook|eat|watch|get)|pick|choose|find (?:me|us|an?)|book (?:me|us|an?)"
    r"|order me|organi[sz]e|looking for|some(?:thing|where)|options?|what to|where to|gift|present"
    r"|(?:good|best|nice|new|fun) \w+ (?:to|for)|recipes?|menu|playlist|i(?:['’]?m| am) bored)\b",
    re.I,
)
WANTS_MUCH = re.compile(r"\b(?:all|every(?:thing)?|list|summar\w*|recap|history|overview|whole|timeline)\b", re.I)


@dataclass(frozen=True)
class AgendaWish:
    tasks: bool  # whatever their day
    plans: bool
    period: Period | None
    about: frozenset[str]  # the terms that narrow it: "tickets", "dentist"


def agenda_wish(text: str, now: datetime) -> AgendaWish | None:
    """For "what's on my list?" or "what do I have tomorrow?". `now` is in the user's time zone."""
    if len(text) > LONGEST_ABOUT_THE_AGENDA or re.search(r"\b(?:did|was|were|had|happened)\b", text, re.I):
        return None
    period = day_for(text, now)
    tasks, plans = bool(ASKS_FOR_TASKS.search(text)), bool(ASKS_FOR_PLANS.search(text))
    rest = text[: period.phrase.start] + text[period.phrase.end :] if period else text
    about = frozenset(terms(rest.replace("to-do", ""))) - AGENDA_WORDS
    is_about_a_day = period and (period.start > now or ASKS_ABOUT_A_DAY.search(text) or wants_suggestions(text))
    if not (tasks or plans or is_about_a_day) or re.search(r"\bwhat (?:day|date|time) is it\b", text, re.I):
        return None
    return AgendaWish(tasks or bool(plans and re.search("agenda", text, re.I)), plans or not tasks, period, about)


def looks_back(text: str, now: datetime) -> bool:
    return bool(LOOKS_BACK.search(text)) or any(period.end <= now for period in find_periods(text, now))


def asks_what_was(text: str) -> bool:
    """It asks for what has ended, such as "where did I live before?"."""
    return bool(ASKS_WHAT_WAS.search(text))


def wants_suggestions(text: str) -> bool:
    return bool(WANTS_SUGGESTIONS.search(text))


def is_plain(text: str) -> bool:
    """It is short, and asks for no survey, so a few lines can answer it."""
    return len(text.split()) <= LONGEST_PLAIN and len(text) <= 10 * LONGEST_PLAIN and not WANTS_MUCH.search(text)
