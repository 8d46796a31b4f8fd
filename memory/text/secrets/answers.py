"""A secret that has no label of its own, because it answers the message before: "What is your password?"."""

import re
from collections.abc import Iterator

from memory.text.secrets import words
from memory.text.secrets.findings import MASK, Finding
from memory.text.secrets.labels import Label, SecretSort, find_labels
from memory.text.secrets.pins import DIGITS, NOT_A_CODE, POSTAL
from memory.text.secrets.prose import is_modifier
from memory.text.secrets.tokenizer import PUNCTUATION, Token, tokens_after
from memory.text.secrets.unlabelled import find_password_shaped
from memory.text.secrets.values import (
    HEX,
    Look,
    describes,
    is_passphrase,
    is_password_shaped,
    is_unmistakable,
    look_of,
)

QUESTION_CHARS = 400  # of the end of the previous message
SHORT_ANSWER = 12  # words
SENTENCE_END = re.compile(r"[.!?\n。？！](?!\w)|[。？！\n]")
# The words before the label: a request and a few more, or next to nothing ("Your password?").
ASKS_FOR_IT = re.compile(
    r"""(?:\b(?:what(?:['’]?s|\ is|\ was|\ are|\ did\ you\ (?:set|change))?|which|(?:re-?)?enter|type|paste|provide
    |send|share|give|tell|confirm|read|need|have|get|know|remember|choose|pick|and|here(?:['’]?s|\ is)
    |wie\ (?:lautet|ist)|was\ ist|gib|geben|nenne|cuál|dime|introdu\w+|ingres\w+|escrib\w+|quel(?:le)?|entre[zr]
    |saisi\w+|donne\w*|qual|digite|informe|inserisci|wat\ is|vad\ är|jakie|podaj|какой|введите|назовите|ما)\b
    (?:\W+(?!(?:do|did|does|makes?|forgot\w*|reset|changed?|wrong|about|with|when|how|why|of)\b)\w+){0,6}\W*
    |^\W*(?:\w+\W+){0,2})$""",
    re.I | re.X,
)
NOT_FOR_THE_VALUE = re.compile(
    r"\b(?:where|when|why|how|who|never|not|don['’]t|have you|you(?:['’]ll| will)? need"
    r"|did(?! you (?:choose|pick|set|use|change)))\b|^\W*did",
    re.I,
)


def find_answers(text: str, question: str) -> Iterator[Finding]:
    if not question:
        return
    if MASK in question:  # a reply may repeat the secret, which is no longer there to compare with
        yield from find_password_shaped(text)
    question = question[-QUESTION_CHARS:]
    labels = [
        label
        for label in find_labels(question)
        if not is_modifier(question, label, tokens_after(question, label.end, most=2))
    ]
    if not labels:
        return
    said = [token for token in tokens_after(text, 0) if token.word not in PUNCTUATION]
    asked = [label for label in labels if _asks_for(question, label)]
    is_short = len(said) <= SHORT_ANSWER
    is_named = any(label.sort not in (SecretSort.VAGUE, SecretSort.LOGIN) for label in labels)
    stands_out = (
        _stands_out if is_named or any(label.sort == SecretSort.VAGUE for label in asked) else is_password_shaped
    )
    if (asked or is_short) and (found := [token.finding() for token in _unclaimed(said) if stands_out(token.text)]):
        yield from found
    elif said and MASK not in text[:300] and (is_short or said[0].word in words.LINKS):
        for label in asked:
            yield from _answer_to(label, question, text, said if is_short else said[:2])


def _stands_out(value: str) -> bool:
    is_grouped = value.count("-") >= 2 and look_of(value) == Look.RANDOM and not HEX.fullmatch(value)
    return is_unmistakable(value) or (is_grouped and " " not in value)


def _asks_for(question: str, label: Label) -> bool:
    opening = SENTENCE_END.split(question[: label.start])[-1]
    rest = question[label.end :]
    end = SENTENCE_END.search(rest)
    if NOT_FOR_THE_VALUE.search(opening) or MASK in rest or (end and "?" in rest[end.end() :] and end[0] != "?"):
        return False
    is_prompt = (end[0] in "?？" if end else False) or rest.rstrip().endswith((":", "：")) or not rest.strip()
    if not label.word.isascii() and (is_prompt or re.search("请|ください|주세요", opening + rest)):
        return True
    is_request = len(opening.split()) > 2 or re.search("enter|type|paste|send|please", opening + rest[:10], re.I)
    return bool(ASKS_FOR_IT.search(opening[-100:]) and (is_prompt or is_request))


def _unclaimed(said: list[Token]) -> Iterator[Token]:
    """Without the values that the answer itself calls something else: "my username is ana92"."""
    subject = ""
    for token in said:
        if subject not in words.OTHER_SUBJECTS:
            yield token
        subject = subject if token.word in words.LINKS else token.word


def _answer_to(label: Label, question: str, text: str, said: list[Token]) -> Iterator[Finding]:
    takes_digits = label.sort in (SecretSort.PIN, SecretSort.CODE, SecretSort.PASSWORD) and not POSTAL.search(question)
    least = Look.MIXED if label.sort in (SecretSort.PASSWORD, SecretSort.KEY, SecretSort.CODE) else Look.RANDOM
    shortest = 3 if label.sort == SecretSort.CODE else 4
    found = []
    for token in _unclaimed(said):
        digits = DIGITS.match(text, token.start)
        if " " not in token.text and look_of(token.text) >= least and label.sort != SecretSort.LOGIN:
            found.append(token.finding())
        elif takes_digits and digits and len(digits[0]) >= shortest and not NOT_A_CODE.match(text, digits.end()):
            found.append(Finding(digits.start(), max(digits.end(), token.end)))
    if found:
        yield from found
    elif label.sort == SecretSort.PASSWORD and "?" not in text[:300]:
        yield from _plain_answer(said)


def _plain_answer(said: list[Token]) -> Iterator[Finding]:
    opening = {"sure", "yes", "yeah", "it", "the", "that"} | words.LINKS | words.FILLERS
    rest = said[next((place for place, token in enumerate(said) if token.word not in opening), len(said)) :]
    parts = [part for token in rest for part in token.word.split()]
    if not parts or not all(part.isascii() and look_of(part) == Look.WORDS for part in parts):
        return
    is_one_word = len(parts) == 1 and len(parts[0]) >= 4 and not describes(parts[0])
    if is_one_word or is_passphrase(parts):
        yield Finding(rest[0].start, rest[-1].end)
