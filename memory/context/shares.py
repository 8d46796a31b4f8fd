"""Shares a prompt's memory budget out among its blocks. The budget is a ceiling, not a target. No I/O."""

from collections.abc import Sequence
from dataclasses import dataclass

from memory.context.blocks import Filler, Item
from memory.context.profile import ProfileItems

# In tokens.
LEAST_SHARE = 150  # a heading and a few lines
PROFILE = 260  # unless what is essential takes more
FOR_A_PLAIN_MESSAGE, LEAST_FOR_ITS_MEMORIES = 490, 200
TASTES = 300


@dataclass
class Material:
    profile: ProfileItems
    agenda: Sequence[Item] = ()
    totals: Sequence[Item] = ()
    recalled: Sequence[Item] = ()
    tastes: Sequence[Item] = ()
    procedures: Sequence[Item] = ()
    notes: Sequence[Item] = ()
    is_plain: bool = False  # a few lines can answer the message


def fill_blocks(filler: Filler, material: Material) -> None:
    budget = filler.left

    def share() -> int:
        return max(filler.left // 4, min(LEAST_SHARE, filler.left // 2))

    def rest_of_profile(most: int) -> None:
        filler.fill("profile", material.profile.others, max(most - profile_cost, 0))

    filler.fill("profile", material.profile.essential, share())
    profile_cost = budget - filler.left
    filler.fill("agenda", material.agenda, filler.left * 3 // 4)
    filler.fill("totals", material.totals, filler.left * 3 // 4)
    before = filler.left
    rest_of_profile(PROFILE if budget >= FOR_A_PLAIN_MESSAGE else 0)
    profile_cost += before - filler.left
    filler.fill("scratchpad", material.notes, share())
    filler.fill("procedures", material.procedures, share())

    room = (
        min(max(FOR_A_PLAIN_MESSAGE - profile_cost, LEAST_FOR_ITS_MEMORIES), filler.left)
        if material.is_plain
        else filler.left
    )
    floor = filler.left - room
    for_tastes = min(TASTES, room * 2 // 3) if material.tastes else 0
    filler.fill("memories", material.recalled, room - for_tastes, by_value=not material.is_plain)
    filler.fill("memories", material.tastes, min(filler.left - floor, TASTES))
    if material.tastes:
        filler.fill("memories", material.recalled, filler.left - floor)
    filler.fill("scratchpad", material.notes)
    if budget < FOR_A_PLAIN_MESSAGE:
        rest_of_profile(PROFILE)
    filler.fill("profile", material.profile.essential)
