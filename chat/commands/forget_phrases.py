"""The usual ways in which people ask, in English, that something be forgotten."""

import re
from typing import NamedTuple

from django.conf import settings

from memory.text.sentences import sentences
from memory.text.traits import is_question

POLITE = r"\s*(?:(?:ok|okay|also|and|oh|hey|so|now|actually|please|pls|plz|wait|sorry|just|btw|um|oops)[,!]?\s+){0,3}"
ASKING = (
    r"(?P<asking>(?:can|could|would) (?:you|u) (?:please |pls |just )?"
    r"|i(?: want| need| would like|['’]?d like) you to )?"
)
THANKS = re.compile(
    r"(?:,? (?:please|pls|plz|thanks|thank you|ok|okay|will you|for me|for good|completely|permanently)){0,3}"
    r"(?:(?<![.!?])[.!?]++)?(?: (?:please|thanks|thank you)\W*+)?$",
    re.I,
)
_KEEP = r"(?:remember|keep|store|save|retain|record|memori[sz]e)"
REQUEST = re.compile(
    rf"{POLITE}{ASKING}(?:(?P<forget>forget|foget|forgt|froget|forgte|unlearn|erase)"
    r"|(?P<delete>delete|remove|wipe|purge|scrub|clear|drop|get rid of)"
    rf"|(?P<never>(?:don['’]?t|do not|never|(?<=to )not|(?<=you )not) {_KEEP})"
    rf"|(?:stop|quit) (?:remembering|storing|saving)|i (?:don['’]?t|do not) want you to (?:{_KEEP}|know)"
    rf"|i['’]?d (?:rather|prefer) you (?:forgot|(?:didn['’]?t|not) {_KEEP})):? (?P<subject>\S.*)",
    re.I | re.S,
)
FROM_MEMORY = re.compile(
    r",? (?:from|out of|in|off) (?:(?:your|the|my|ur) )?(?:long.term )?(?:memory|memories|mind|brain)\b"
    r"|,? (?:from|out of|in|off) (?:your|ur) (?:records?|notes|files|database|history|system|data)\b| any ?more\b",
    re.I,
)
SPEAKS_OF_MEMORY = re.compile(
    r"(?:everything|anything|all|what(?:ever)?|the (?:stuff|things?))(?: that)? (?:i|you|we)(?:['’]ve| have)?"
    r"(?: just| ever)? (?:said|told|wrote|know|remember|mentioned|discussed|stored|saved)\b"
    r"|(?:the|that|any|all|your) (?:fact|memory|memories|info|information) (?:that|about|of|on)\b"
    r"|that (?:i|my|we|our)\b"
    r"|(?:everything|anything) about\b",
    re.I,
)
# "Forget the flight" may only change the subject. These ways of putting it mean memory.
MEANS_MEMORY = re.compile(
    r"(?:about )?(?:my|our) |that \w|(?:everything|anything|all|what|where|when|who|which|the fact)\b"
    r"|.{1,60} (?:stuff|thing|business)$",
    re.I,
)
# "Delete my address" is about memory. "Delete my branch" may be a job for the assistant.
PERSONAL_DETAIL = re.compile(
    r"(?:my|our) (?:\S+ ){0,2}(?:address|number|e-?mail|name|birthday|birth|age|salary|password|details|data|info"
    r"|information|location|allerg(?:y|ies)|diagnosis|medication|history|memories)$|where i (?:live|work)$",
    re.I,
)
OWN_THING = re.compile(r"(?:my|our) (?!.*\b(?:from|in|on|off|out of)\b)|.{1,60} stuff$", re.I)
FIGURE_OF_SPEECH = re.compile(
    r"(?:all )?(?:about )?(?:it\b|(?:that|this|them|him|her|those|these)"
    r"(?: (?:then|now|for now|all|one|already|please|man))*\s*(?:$|[,;.!?—-]))"
    r"|(?:that )?i (?:ever |even )?(?:asked|said anything|mentioned it)\b|me.nots?\b",
    re.I,
)
GOES_ON = re.compile(
    r" ?[,;—] *(?=(?:and |but )?(?:just|let'?s|let us|i|it|what|how|tell|give|show|start|can you)\b)"
    r"| for (?:now|a (?:moment|second|minute))\b",
    re.I,
)
LAST_MESSAGE = re.compile(
    r"what i (?:just )?(?:said|told you|wrote)|(?:my|the|that) (?:last|previous) message"
    r"|(?:any of |all of )?(?:it|that|this)"
    r"|i (?:ever )?(?:said|told you) (?:that|this)",
    re.I,
)
# Further on in such a message, "please delete my number" is part of the text to be written or read.
HANDS_OVER_TEXT = re.compile(
    r"""["“”«»`>]|:\s|\b(?:write|draft|translate|rewrite|proofread|summari[sz]e|reply to|dear|says|wrote)\b""", re.I
)
_DO_IT = r"\W+(?:so |just |please |pls |can you )*(?:forget|delete|erase|remove)"
# Requests that name their subject first, each with the same request in the usual order.
TURNED_AROUND = [
    (
        rf"{POLITE}i should(?:n['’]?t| not) have (?:told you about|mentioned) (.{{1,80}}?){_DO_IT} (?:it|that)",
        r"forget what I said about \1",
    ),
    (rf"{POLITE}(my(?: (?!is |are |was |has )[a-z]+){{1,3}}) ?(?=[-–—,:]){_DO_IT} (?:it|that|them)", r"delete \1"),
    (rf"{POLITE}i(?: want| need| would like|['’]?d like) (.{{1,80}}) (?:deleted|removed|erased|wiped)", r"delete \1"),
    (rf"{POLITE}i(?: want| need| would like|['’]?d like) (.{{1,80}}) forgotten", r"forget \1"),
    (
        r"((?-i:[A-Z][a-z]+)) and i .{1,80}?[.,!] (?:please )?forget (?:about )?(?:him|her|them)",
        r"forget everything about \1",
    ),
]
TAKEN_BACK = re.compile(
    r"(?:my|i|i['’]?m) (?:[^\s?]+ ){1,20}[^\s?]+?(?:[,.!]| [-–—]) (?:actually,? |please |pls )*forget that", re.I
)
LATER_START = re.compile(r"[,;—-] +(?:(?:so|but|and) )?| (?:so|but) ")
LONGEST_MIXED = 600  # characters of a message in which a request is looked for past the start
SMALL_TALK = 3  # words that may come before a request without being worth sending again


class ForgetRequest(NamedTuple):
    subject: str
    is_plain: bool  # it cannot be a figure of speech, or a job for the assistant
    asks_first: bool  # it is put so loosely that even a sure match must be confirmed
    goes_on: bool  # the message says more
    follows_words: bool = False  # in "My pin is 1234. Don't remember that", "that" is in the message itself


def read_forget(message: str) -> ForgetRequest | None:
    if len(message) > settings.MAX_QUERY_CHARS:
        return None
    bare = THANKS.sub("", message.strip(), count=1) if len(message) <= LONGEST_MIXED else ""
    if bare.lower() == "forget that":  # or "never mind", so it is confirmed first
        return ForgetRequest("that", False, True, False)
    for pattern, usual in TURNED_AROUND:
        if turned := re.fullmatch(pattern, bare, re.I):
            request = _read(turned.expand(usual))
            return request and request._replace(asks_first=True)
    if TAKEN_BACK.fullmatch(bare) and not HANDS_OVER_TEXT.search(bare):
        return ForgetRequest("that", True, False, False, follows_words=True)
    if REQUEST.match(message) or len(message) > LONGEST_MIXED:
        return _read(message)
    starts = {span.start for span in sentences(message)} | {gap.end() for gap in LATER_START.finditer(message)}
    for start in sorted(starts - {0}):
        if HANDS_OVER_TEXT.search(message, 0, start):
            break
        if (request := _read(message[start:])) and request.is_plain:
            says_more = len(message[:start].split()) > SMALL_TALK
            if LAST_MESSAGE.fullmatch(request.subject):
                return request._replace(follows_words=len(message[:start].split()) > 2)
            return request._replace(goes_on=request.goes_on or says_more)
    return None


def _read(text: str) -> ForgetRequest | None:
    if (match := REQUEST.match(text)) is None:
        return None
    request = match["subject"].strip()
    if match["never"] and (told := re.match(r"(?:that|this)[:,] \S", request, re.I)):
        return ForgetRequest(told[0][:4], True, False, False, follows_words=True)
    sentence = next(sentences(request)).of(request)
    if is_question(sentence) and sentence.endswith("?") and not match["asking"]:
        return None
    asked = THANKS.sub("", GOES_ON.split(sentence, maxsplit=1)[0], count=1)
    goes_on = asked != THANKS.sub("", request, count=1)
    subject = THANKS.sub("", FROM_MEMORY.sub("", asked), count=1)
    is_certain = subject != asked or bool(SPEAKS_OF_MEMORY.match(subject))
    is_last = bool(LAST_MESSAGE.fullmatch(subject))
    is_polite = bool(match["asking"]) or "pl" in text[: match.start("subject")].lower()
    if match["forget"]:
        if FIGURE_OF_SPEECH.match(request) and not is_certain:
            return None
        is_plain = is_certain or is_last or bool(match["asking"] or MEANS_MEMORY.match(subject))
    elif match["delete"]:
        is_own_message = subject.lower().startswith(("my last message", "that last message"))
        is_plain = is_certain or bool(PERSONAL_DETAIL.match(subject)) or is_own_message
        if not (is_plain or OWN_THING.match(subject)):
            return None
    elif match["never"]:
        # "Don't remember where I put it" has dropped its "I", and "don't keep saying that" is about manners.
        is_detail = is_certain or is_last or bool(PERSONAL_DETAIL.match(subject))
        is_plain = is_detail or is_polite
        if not (is_detail or ("remember" in match["never"].lower() and (is_polite or OWN_THING.match(subject)))):
            return None
    else:
        is_plain = True
    if goes_on and (not is_plain or (is_last and not is_certain and match["forget"])):
        return None
    is_loose = not is_plain and (not match["forget"] or len(subject.split()) < 3)
    return ForgetRequest(subject, is_plain, is_loose or bool(match["never"] and not (is_polite or is_certain)), goes_on)
