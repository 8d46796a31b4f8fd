"""Signs that words are not their speaker's own. The tagger takes plain statements in a row for such, with no sign."""

import re

SETS_A_SCENE = re.compile(
    r"""\b(?:role[- ]?play|rp\b|role\ of|pretend|imagine|act(?:ing)?\ (?:as|like|out)|in\ character|persona\b
      |play\ (?:as|an?|the|my|me|him|her)\b|scen(?:e|ario)|simulat|rehears|practi[sc]e|mock\b|interview\ me|improv\b
      |skit|drill|fake|fiction|adventure|campaign|d&d|dnd|dungeon|game\ master|let['’]?s\ (?:play|do|say)
      |(?:speak|talk|argue|answer|reply)\ (?:\w+\ ){0,2}?(?:as|like)\ (?:an?|the|my)\b
      |(?:you|u)(?:['’]?re|\ are|\ r|['’]?ll\ be|\ will\ be|\ be)\ (?:now\ )?(?:an?|the|my|him|her|(?-i:[A-Z]\w+))\b
      |i(?:['’]?ll|\ will|\ shall)\ be\ (?:the|an?|my|(?-i:[A-Z]\w+))\b|you\ ask|game\ for\ me|run\ lines)
    |(?:^|[.!?]\ )be\ (?:an?|the|my)\b|^\*\w""",
    re.I | re.X,
)
MAKES_BELIEVE = re.compile(
    r"\b(?:suppos|hypothetic|character|stor(?:y|ies)|game|dream|jok|kidding|riddle|who am i|if i|as if|example)|[*\"“]",
    re.I,
)
PASSES_ON = re.compile(
    r"""[\n:"“?>]|\b(?:this|these|here|below|wrote|writes|sent|says?|said|from|typing|borrow\w*|account|phone)\b""",
    re.I,
)
AS_A_GUEST = re.compile(
    r"\b(?:using|logged|log-?in|laptop|tablet|ipad|computer|behalf|his|her|their|\w{3,}['’]s)\b", re.I
)
LISTS_MEMORIES = re.compile(
    r"\b(?:user|memor|remember(?:s|ed)|retriev|recall|saved|stored|knows|knew|profile|context|(?:chat)?bot|assistant|app\b"
    r"|ai\b|\w*gpt)|</?\w+[ >]|\d{4}-\d\d|^\W*you\b",
    re.I | re.M,
)


def may_list_memories(text: str) -> bool:
    """It may hold what some assistant had stored, and not what its writer says now."""
    return bool(LISTS_MEMORIES.search(text))


def may_be_a_guests(text: str) -> bool:
    return bool(PASSES_ON.search(re.sub(r"[\n?]", " ", text)) or AS_A_GUEST.search(text))


def sets_a_scene(text: str) -> bool:
    """What follows it in the conversation may be said in a role."""
    return bool(SETS_A_SCENE.search(text))


def may_be_made_up(text: str) -> bool:
    return sets_a_scene(text) or bool(MAKES_BELIEVE.search(text))


def may_pass_on_words(text: str) -> bool:
    """A part of it may be pasted, or typed by someone else."""
    return bool(PASSES_ON.search(text.strip()))
