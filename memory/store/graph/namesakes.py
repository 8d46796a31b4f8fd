"""Tells whether two people of one name can be one person, by how each is related to others."""

from collections.abc import Iterable

from memory.models import Entity, Relation
from memory.text.common_words import RELATIONS
from memory.text.terms import stem

Role = tuple[str, str]  # the key of the entity whose relative it is, and such as "cousin"
# One person may be called any of a group.
GROUPS = [
    group.split()
    for group in (
        "wife husband spouse partner girlfriend boyfriend fiance fiancee fiancé fiancée",
        "son daughter child kid baby twin eldest youngest oldest",
        "mum mom mother parent",
        "dad father parent",
        "sister sibling twin",
        "brother sibling twin",
        "grandma grandmother granny nan",
        "grandpa grandfather grandad granddad",
        "friend colleague coworker co-worker flatmate roommate neighbour neighbor",
        "manager boss supervisor lead mentor colleague coworker",
        "doctor gp",
        "dog puppy pet",
        "cat kitten pet",
    )
]


def role_in(predicate: str) -> str:
    """ "cousin" of "has_cousin". Empty for any other predicate."""
    role = predicate.removeprefix("has_").removeprefix("former_")
    is_a_role = stem(role) in RELATIONS or any(role in group for group in GROUPS) or predicate.startswith("has_")
    return role if is_a_role and predicate != "has" else ""


def roles_of(entity: Entity) -> set[Role]:
    relations = Relation.objects.filter(object=entity).values_list("subject__key", "predicate")
    return {(whose, role) for whose, predicate in relations if (role := role_in(predicate))}


def may_be_one(first: Iterable[Role], second: Iterable[Role]) -> bool:
    first, second = list(first), list(second)
    return not (first and second) or any(_agree(one, other) for one in first for other in second)


def _agree(one: Role, other: Role) -> bool:
    return one[0] == other[0] and (one[1] == other[1] or any({one[1], other[1]} <= set(group) for group in GROUPS))
