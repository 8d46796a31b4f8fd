"""Secrets given to a name in code, configuration, a command line, a URL or a header."""

import re
from dataclasses import dataclass

from memory.text.secrets.findings import Finding
from memory.text.secrets.formats import is_stand_in
from memory.text.secrets.labels import ANY_LABEL, NOT_SECRET, Label, SecretSort, folded
from memory.text.secrets.values import FIELD_NAME, HEX, HUMP, IDENTIFIER, Look, describes, is_unmistakable, look_of
from memory.text.secrets.words import COMPOUND_HEADS

# What may follow the label in a name that still holds the secret itself, unlike PASSWORD_MIN_LENGTH.
SUFFIX = re.compile(
    r"(?:[_.-](?:prod(?:uction)?|dev|test|staging|live|old|new|value|data|base|confirm\w{0,5})|_?\d{1,2})?", re.I
)
PURPOSE = re.compile(r"(?:_[A-Za-z]{2,20}){1,2}(?![A-Za-z_])")  # PASSWORD_ADMIN, API_KEY_OPENAI
DETAILS = COMPOUND_HEADS | frozenset(
    "by encoder hasher min max path url uri ttl regex re pattern prefix ref arn at date version".split()
)
OPERATOR = re.compile(
    r"""(?:
        :[ ]?[&\w\[\]?]{1,20}[ ]=[ ]|[ ]string[ ]=[ ]  # a declaration with a type
        |["']\s{0,4},\s{0,4}(?=["'][^"'\n]{1,200}["']\))  # define("NAME", ...)
        |\(|[ ]?[=!]==?[ ]?  # setName(...), a comparison
    )(?=[bru]?["'`])
    |>(?=[^<\n]{1,200}</)
    |["']?,?\s{1,40}["']?value["']?[ ]?[:=][ ]?  # the name and the value in two fields
    |\\?["']?\]?[ \t]{0,40}(?::=|=>|\?=|=|:)[ \t]{0,40}""",
    re.X,
)
SPACES = re.compile(r"[ \t]{1,40}")
VALUE = re.compile(
    r"""[bru]?(?P<quote>\\?["'`])(?P<quoted>[^\n]{0,4000}?)(?<!\\)(?P=quote)|(?P<bare>[^\s"'`][^\s"`]{0,200})"""
)
REST = re.compile(r"""[^\s"'`;&<]*""")
NEXT_FIELD = re.compile(r"[&;,][\w .-]{1,40}=|;[A-Z]|</|\\n|[，。]")
NAME_START = re.compile(r"(?<![\w.-])[\w.-]*$", re.A)
LINE_END = re.compile(r"[ \t]*(?:$|[\r\n#]|\\\n)")
DIRECTIVES = frozenset(["requirepass", "masterauth", "rootpw", "bindpw"])
COMMANDS = re.compile(r"(?:\bENV|\bset|\bsetenv|\bsetx) $")
# A form's label or an error message.
WORDING = re.compile(
    r"\b(?:must|should|required?|enter|invalid|incorrect|least|field|please|too|characters|your|not|cannot|user)\b",
    re.I,
)
CIRCUIT = re.compile(r"led|gpio|button|sensor|relay|motor|servo|zip|post|address", re.I)


@dataclass(frozen=True)
class Assignment:
    label: Label
    name: str  # ends with the label
    operator: str  # blank on a command line
    value: re.Match[str]

    @property
    def could_be_prose(self) -> bool:
        """As in "Wifi password: it's on the fridge"."""
        is_one_word = not re.search(r"[_.\d]", self.name) and not HUMP.search(self.name)
        return self.operator in (":", "") and is_one_word and self.label.word != "key"


def read_assignment(text: str, label: Label) -> Assignment | None:
    head = NAME_START.search(text[max(label.start - 40, 0) : label.start])
    start = label.start - len(head[0]) if head else label.start
    suffix = SUFFIX.match(text, label.end)
    end = suffix.end() if suffix else label.end
    if (purpose := PURPOSE.match(text, end)) and not DETAILS.intersection(purpose[0].lower().split("_")):
        end = purpose.end() if label.sort in (SecretSort.PASSWORD, SecretSort.KEY) else end
    name, before = text[start:end], text[max(start - 8, 0) : start]
    is_command = name.startswith("-") or name in DIRECTIVES or (name.isupper() and COMMANDS.search(before))
    operator = OPERATOR.match(text, end) or (SPACES.match(text, end) if is_command else None)
    value = operator and VALUE.match(text, operator.end())
    return Assignment(label, name, operator[0].strip(), value) if operator and value else None


def find_assigned(assignment: Assignment) -> Finding | None:
    label, name, value = assignment.label, assignment.name, assignment.value
    if label.sort == SecretSort.PIN and assignment.could_be_prose:
        return None  # the sentence says whether it is a postcode
    if (
        not SUFFIX.fullmatch(folded(name).rpartition(label.word)[2])
        and look_of(value["quoted"] or value[0]) < Look.MIXED
    ):
        return None  # with more after the label, the name says less
    if value["quote"]:
        is_next_in_a_list = "," in assignment.operator and "value" not in assignment.operator and not name.isupper()
        if is_next_in_a_list and (label.sort == SecretSort.VAGUE or _is_a_name(value["quoted"])):
            return None
        return Finding(*value.span("quoted")) if holds_secret(name, label, value["quoted"]) else None
    bare = NEXT_FIELD.split(value["bare"])[0].rstrip(".,;:)]}'\\")
    if bare.startswith("-") or not holds_secret(name, label, bare):
        return None
    rest = REST.match(value.string, value.end()) if len(bare) > 200 else None
    end = rest.end() if rest else value.start() + len(bare)
    certain = _judge_unquoted(assignment, bare, end)
    return None if certain is None else Finding(value.start(), end, certain)


def _judge_unquoted(assignment: Assignment, bare: str, end: int) -> bool | None:
    """Without quotes, words may be a variable or the start of a sentence. None if they are; False for doubt."""
    name, operator, text = assignment.name, assignment.operator, assignment.value.string
    is_password = _sort_of(name, assignment.label) == SecretSort.PASSWORD
    if operator == ">" or (name.isupper() and operator == "=" and text[assignment.value.start() - 1] == "="):
        return True
    if (
        IDENTIFIER.fullmatch(bare)
        and (name.islower() or not any(map(str.isdecimal, bare)))
        and ANY_LABEL.search(folded(bare))
    ):
        return None
    if look_of(bare) != Look.WORDS:
        return None if operator == "=" and FIELD_NAME.fullmatch(bare) else True
    if IDENTIFIER.fullmatch(bare) or ANY_LABEL.search(folded(bare)):
        return None
    is_spaced = text[assignment.value.start() - 1] == " "
    if not operator or (
        operator == "=" and (LINE_END.match(text, end) if is_spaced else text[end : end + 1] not in (",", ")"))
    ):
        return is_password
    if LINE_END.match(text, end) and assignment.label.word.isascii():
        return name.isupper() or (":" in operator and is_password)
    return None


def holds_secret(name: str, label: Label, value: str) -> bool:
    """Whether a literal value is a secret, given the name that it is set under, which ends with the label."""
    if not value or is_stand_in(value):
        return False
    sort = _sort_of(name, label)
    if " " in value.strip():
        is_wording = WORDING.search(value) or ANY_LABEL.search(folded(value)) or all(map(describes, value.split()))
        return (sort == SecretSort.PASSWORD or (label.word == "secret" and sort == SecretSort.KEY)) and not is_wording
    look = look_of(value)
    if sort in (SecretSort.PIN, SecretSort.CODE):
        shortest = 3 if label.word.startswith("cv") else 4
        is_postcode = sort == SecretSort.PIN and len(value) == 6 and "code" in label.word
        return look == Look.NUMBER and shortest <= len(value) <= 12 and not is_postcode and not CIRCUIT.search(name)
    if sort == SecretSort.LOGIN:
        return is_unmistakable(value)
    if sort == SecretSort.VAGUE:
        if label.word == "key":
            return look == Look.RANDOM and len(value) >= 16 and (name != "key" or not _is_an_id(value))
        is_telling = label.word == "pass" or (label.word == "secret" and name != "Secret")
        return look == Look.RANDOM or (look == Look.MIXED and (len(value) >= 12 or is_telling))
    if look == Look.NUMBER:
        return len(value) >= (4 if sort == SecretSort.PASSWORD else 8)
    if look == Look.WORDS:
        is_flag = NOT_SECRET.search(folded(name).removesuffix(label.word))
        is_translation = ANY_LABEL.fullmatch(folded(value).rstrip(":"))
        shortest = 4 if sort == SecretSort.PASSWORD else 8
        return len(value) >= shortest and value.isascii() and not (describes(value) or is_flag or is_translation)
    return look >= Look.MIXED


def _sort_of(name: str, label: Label) -> SecretSort:
    """Inside a longer name, a vague word means more: DB_PASS, SESSION_SECRET, VAULT_TOKEN."""
    is_part = folded(name).strip("-") != label.word
    if label.sort == SecretSort.VAGUE and label.word == "pass" and (is_part or name.startswith("--")):
        return (
            SecretSort.VAGUE
            if re.search("render|first|second|test|low|high|multi|by", name, re.I)
            else SecretSort.PASSWORD
        )
    if (
        label.sort == SecretSort.VAGUE
        and is_part
        and (label.word == "secret" or (label.word in ("token", "auth") and name.isupper()))
    ):
        return SecretSort.KEY
    return label.sort


def _is_a_name(value: str) -> bool:
    return look_of(value) < Look.MIXED or bool(FIELD_NAME.fullmatch(value))


def _is_an_id(value: str) -> bool:
    return ":" in value or ("-" in value and (value.islower() or bool(HEX.fullmatch(value))))
