"""Finds the fields that say whom a record is about."""

import re
from itertools import islice
from typing import Any

from memory.transfer.records import Owners, as_dict, first, label, tidy

MOST_FIELDS = 20
USER = ("userid", "user")
PERSON = """user|customer|cust|client|patient|member|person|people|employee|student|subscriber|contact|account|owner
    |guest|tenant|candidate|participant|respondent|visitor|lead|buyer|player|profile|kunden?|cliente|usuario|utilisateur"""
IDENTIFIER = "id|uuid|guid|key|no|nr|num|number|nummer|ref|code|name|email|emailaddress|phone"
# Plain keys. With a word before it, as in "crm_customer_id", it must end in an identifier.
NAMES_A_PERSON = re.compile(
    rf"""(?:id|name)?(?:{PERSON})|[a-z]{{0,12}}(?:{PERSON})(?:{IDENTIFIER})|uid|email(?:address)?|login|who|whose""",
    re.X,
)
# In a message these name the speaker, and one user's conversation may have many.
NAMES_THE_SUBJECT = {"name", "fullname", "firstname", "lastname", "surname", "nom", "nombre", "nome"}


def is_about_whom(key: str) -> bool:
    return key in NAMES_THE_SUBJECT or bool(NAMES_A_PERSON.fullmatch(key))


def owners_of(record: dict[str, Any], *, is_fact: bool = False) -> Owners:
    """`record` has plain keys."""
    owners = {"userid": user} if (user := label(record, *USER)) else {}
    for key, value in record.items():
        if key not in USER and (NAMES_A_PERSON.fullmatch(key) or (is_fact and key in NAMES_THE_SUBJECT)):
            value = first(as_dict(value), "id", "uuid", "email", "name") or value
            if type(value) in (str, int) and str(value).strip():
                owners[key] = str(value).strip()
    return {key: tidy(person) for key, person in islice(owners.items(), MOST_FIELDS)}
