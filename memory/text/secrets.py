"""Masks passwords, keys and card numbers."""

from typing import Any

import regex

MASK = "[secret]"

_LABEL = (
    r"pass(?:word|phrase|code|wd)|pwd|api[ _-]?key|secret(?:[ _-](?:access[ _-])?key)?|(?:access|auth|api)[ _-]?token"
)
_NOT_A_VALUE = (
    r"a|an|the|not|no|too|very|so|really|still|now|also|in|on|at|to|my|your|that|what|being|always|never|just|only"
    r"|wrong|weak|strong|long|short|safe|secure|correct|incorrect|valid|invalid|missing|empty|hard|easy|different"
    r"|expired|required|hashed|encrypted|compromised|changed|reset|saved|working|none|null|true|false|str|string"
)
_DONE = r"\[secret\]|\[forgotten\]"
_QUOTED = r"""(?:"[^"\n]{1,200}"|'[^'\n]{1,200}')"""
# In "the key is kept in Vault", a plain word that runs on into the sentence is no value.
_VALUE = (
    rf"(?!(?:{_NOT_A_VALUE})(?![^\s.,;!?])|{_DONE}|(?-i:[a-z]+) (?:in|on|at|by|with|for|to|from|as|every|using)\b)"
    rf"(?:{_QUOTED}|\S*[^\s.,;])"
)
_OWNER = r"(?: (?:for|to|on|at|of)(?: [^\s=:]{1,40}){1,4}?)?"
_COLON = r"""[*_"']{0,2} {0,4}:[*_]{0,2}+\s{0,4}+"""
_TELLS = (
    rf"(?:(?:'s| is| was)(?: now)?:?\s{{1,4}}+| (?:is set|changed|reset|set) to |{_COLON}"
    r"""|["']? {0,4}= {0,4}+| [-–] )"""
)
SECRET = regex.compile(
    "|".join(
        [
            r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\w\s+/=:,]*+(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?",
            r"\b(?:sk|pk|rk|rcl|hf|gh[pousr]|github_pat|glpat|xox[abeprs]|npm)[-_]"
            r"(?=[\w-]{0,200}\d|[\w-]{30})[\w-]{16,}",
            r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b|\bAIza[\w-]{30,}|(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}",
            r"://[^\s/:@]{1,100}:\K[^\s/@]{1,200}(?=@)",
            r"\bBearer \K(?=\S{0,200}\d)[\w.~+/=-]{16,}",
            rf"(?i:(?<![a-z])pass ?phrase{_OWNER}{_TELLS}\K(?!(?:{_NOT_A_VALUE})\b|{_DONE})[^\n.,;]{{4,200}})",
            rf"(?i:(?<![a-z])password{_OWNER}{_COLON}\K[a-z]+(?: [a-z]+){{1,5}}(?=[.,;]?(?:\n|$)))",
            rf"(?i:(?<=\b(?:use|using|used|set) )(?!{_DONE}|it |this |that )\S{{4,100}}"
            rf"(?= as (?:\w+ ){{1,3}}password))",
            rf"(?i:(?<![a-z])(?<!\b(?:the|my|her|his|our|a) (?=secret (?:is|was|to|of|for)))"
            rf"(?:{_LABEL}){_OWNER}{_TELLS}\K{_VALUE})",
            rf"(?i:\b(?:changed|reset|set) (?:\w+ ){{1,3}}pass(?:word|code) to \K{_VALUE})",
            r"(?i:\bpassword \K(?=\S{0,60}\d)(?=\S{0,60}[a-z])\S{5,}[^\s.,;])",
            rf"(?i:\b(?:pin(?: code| number)?|cvv|cvc){_OWNER}(?:{_TELLS}| )\K\d{{3,8}}\b)",
        ]
    )
)
CARD = regex.compile(r"(?<![\w+-])[2-6]\d{3}(?:\d{9,15}|([ .-])\d{4}\1\d{4}\1\d{2,7}|([ .-])\d{6}\2\d{4,5})(?![\w-])")
LABELLED = regex.compile(rf"(?:^|[ _.-])(?:{_LABEL}|pin|cvv)$", regex.I)


def mask_secrets(text: str) -> str:
    return CARD.sub(lambda card: MASK if _passes_luhn(card[0]) else card[0], SECRET.sub(MASK, text))


def mask_within(value: Any) -> Any:
    """The strings in parsed JSON."""
    if isinstance(value, dict):
        return {
            key: MASK if type(inner) in (str, int) and LABELLED.search(key) else mask_within(inner)
            for key, inner in value.items()
        }
    if isinstance(value, list):
        return [mask_within(inner) for inner in value]
    return mask_secrets(value) if isinstance(value, str) else value


def _passes_luhn(number: str) -> bool:
    digits = [int(char) for char in reversed(number) if char.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
