"""Conversations in which an edit or a retry added a branch. `parents` has each message's, by id."""

from collections.abc import Mapping
from datetime import datetime

OTHER_BRANCH = "It is on a branch that an edit or a retry replaced."


def leaves(parents: dict[str, str]) -> list[str]:
    inner = set(parents.values())
    return [key for key in parents if key not in inner] or list(parents)


def newest(keys: list[str], times: Mapping[str, datetime | None]) -> str:
    """Of equals, the last."""
    return max(reversed(keys), key=lambda key: moment.timestamp() if (moment := times.get(key)) else 0)


def branch_to(leaf: str, parents: dict[str, str]) -> list[str]:
    """From the root. A damaged file may have a loop."""
    branch: dict[str, None] = {}
    while leaf in parents and leaf not in branch:
        branch[leaf] = None
        leaf = parents[leaf]
    return list(reversed(branch))
