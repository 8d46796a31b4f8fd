"""Keeps a file about several people from going to one user."""

from collections import defaultdict
from typing import Any

from agents.errors import Invalid
from memory.models import Role
from memory.transfer.formats.messages import DEFAULT_SESSION
from memory.transfer.formats.people import MOST_FIELDS
from memory.transfer.records import Fact, Record, Skip, Spoken, tidy

MOST_COUNTED = 10_000
SET_OWNER = "Set the option owner (--owner in a shell) to one person's id in the file"


class Census:
    """On the first reading: who is in the file, by each field that names people."""

    def __init__(self, user: str, chosen: str | None) -> None:
        self._chosen, self._wanted = chosen, tidy(chosen or user)
        self._people: dict[str, set[str]] = defaultdict(set)

    def count(self, record: Record) -> None:
        for field, person in record.owners.items() if isinstance(record, Spoken | Fact) else ():
            if field not in self._people and len(self._people) >= MOST_FIELDS:
                continue
            if len(self._people[field]) < MOST_COUNTED or person == self._wanted:
                self._people[field].add(person)

    def settle(self) -> dict[str, Any]:
        """The options for `Sieve`. Raises if it is not clear whose records to take."""
        several = [field for field, people in self._people.items() if len(people) > 1]
        if not several and not self._chosen:
            return {"owner": None}
        # One account may have many customers, so a field that is the same throughout does not choose among them.
        fields = several if several and not self._chosen else sorted(self._people, key=lambda key: key not in several)
        for field in fields:
            if self._wanted in self._people[field]:
                return {"owner": self._wanted, "owner_field": field, "has_others": field in several}
        if self._chosen:
            raise Invalid(f"This file has nothing of that owner. {SET_OWNER}.")
        count = len(self._people[several[0]])
        raise Invalid(
            f"This file holds the data of {'over ' * (count >= MOST_COUNTED)}{count:,} people, going by its field "
            f"`{several[0]}`. {SET_OWNER}. If it is all one user's, rename that field."
        )


class Sieve:
    """On the second reading: turns other people's records into skips."""

    def __init__(self, options: dict[str, Any]) -> None:
        self._owner, self._field = options.get("owner"), options.get("owner_field", "userid")
        self._has_others = options.get("has_others", False)
        self._last_in_session: dict[str, str] = {}

    def sift(self, record: Record) -> Record:
        if self._owner is None or not isinstance(record, Spoken | Fact):
            return record
        person = record.owners.get(self._field)
        if isinstance(record, Spoken):
            # Messages that name no session share one, so a user's next words there may be anybody's.
            if person or (record.message.role == Role.USER and record.session.startswith(DEFAULT_SESSION)):
                self._last_in_session[record.session] = person or ""
            person = self._last_in_session.get(record.session)  # a reply often names nobody
        if not person and (self._has_others or (isinstance(record, Fact) and record.graph)):
            return Skip(record.where, "It does not say whose it is.")
        return Skip(record.where, "It is another person's.") if person and person != self._owner else record
