"""Lays out a drawing of the graph. Each name has a cell of a grid, so that none can overlap another or the edge."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import NamedTuple

from memory.pages.network import Edge, Thing

NAME_SIZE, LABEL_SIZE, LINE_HEIGHT = 13, 11, 15  # graph.css has the same sizes
PADDING, ROW_HEIGHT, MOST_LINES, LABEL_WIDTH = 8, 96, 3, 120
MOST_PAIRS, PASSES = 24, 4
DETOUR = 400  # how much longer a line may be to avoid passing behind a name

Point = tuple[int, int]


class Sheet(NamedTuple):
    name: str
    columns: int
    cell_width: int
    most_things: int


SHEETS = [Sheet("wide", 5, 150, 22), Sheet("narrow", 3, 116, 8)]


@dataclass(frozen=True)
class Caption:
    """Lines of text in a box, around its centre."""

    x: int
    y: int
    width: int
    height: int
    lines: Sequence[str] = ()

    @property
    def left(self) -> int:
        return self.x - self.width // 2

    @property
    def top(self) -> int:
        return self.y - self.height // 2

    @property
    def rows(self) -> list[tuple[str, int]]:
        first = self.y - (len(self.lines) - 1) * LINE_HEIGHT // 2
        return [(line, first + number * LINE_HEIGHT) for number, line in enumerate(self.lines)]

    def covers(self, point: Point) -> bool:
        return 2 * abs(self.x - point[0]) <= self.width and 2 * abs(self.y - point[1]) <= self.height

    def overlaps(self, other: "Caption") -> bool:
        is_across = 2 * abs(self.x - other.x) < self.width + other.width
        return is_across and 2 * abs(self.y - other.y) < self.height + other.height


class Drawing(NamedTuple):
    sheet: str
    frame: Caption
    names: list[tuple[Thing, Caption]]
    arrows: list[tuple[Point, Point]]
    labels: list[Caption]
    is_whole: bool


def draw(sheet: Sheet, ties: Sequence[Edge], others: Sequence[Thing], centre: Thing | None) -> Drawing:
    """As many of the ties as the sheet has room for, from the centre outwards, and then `others` that have none."""
    things = _choose(ties, others, centre, sheet.most_things)
    words: dict[tuple[Thing, Thing], list[str]] = defaultdict(list)
    for tie in ties:
        if tie.subject != tie.object and tie.subject in things and tie.object in things:
            words[tie.subject, tie.object].append(tie.label)
    pairs = list(words)
    places = _arrange(sheet, len(things), [(things.index(start), things.index(end)) for start, end in pairs])
    boxes = {thing: _name(thing, place, sheet) for thing, place in zip(things, places, strict=True)}
    frame = _frame(list(boxes.values()), sheet)
    arrows = [(_rim(boxes[start], boxes[end]), _rim(boxes[end], boxes[start])) for start, end in pairs]
    labels = _label(
        dict(zip(arrows, (", ".join(words[pair]) for pair in pairs), strict=True)), list(boxes.values()), frame
    )
    is_whole = sum(len(words[pair]) for pair in pairs) == len(ties) and len(labels) == len(pairs)
    return Drawing(sheet.name, frame, list(boxes.items()), arrows, labels, is_whole)


def _choose(ties: Sequence[Edge], others: Sequence[Thing], centre: Thing | None, most: int) -> list[Thing]:
    degrees = Counter(end for tie in ties for end in (tie.subject, tie.object))
    chosen = [centre] if centre else []
    while len(chosen) < most and (left := [thing for thing in degrees if thing not in chosen]):
        near = {end for tie in ties if {tie.subject, tie.object} & set(chosen) for end in (tie.subject, tie.object)}
        best = max(left, key=lambda thing: (thing in near, degrees[thing]))
        if (
            len({(tie.subject, tie.object) for tie in ties if {tie.subject, tie.object} <= {*chosen, best}})
            > MOST_PAIRS
        ):
            return chosen  # more lines would be a tangle
        chosen.append(best)
    return list(dict.fromkeys([*chosen, *others]))[:most]


def _arrange(sheet: Sheet, count: int, pairs: list[tuple[int, int]]) -> list[Point]:
    """Begin with the first in the middle, and swap two cells whenever that gives shorter and clearer lines."""
    rows = 2 * math.ceil(count * 0.8 / (sheet.columns - 0.5)) + 1
    cells, crossed = _grid(sheet, rows)

    def cost() -> float:
        used, ends = set(cells[:count]), [(cells[start], cells[end]) for start, end in pairs]
        behind = sum(len(crossed[line] & used) for line in ends)
        # Between two neighbours in a row there is no room for a label.
        cramped = sum(start[1] == end[1] for start, end in ends)
        spread = sum(abs(y) for _, y in used) / 10
        return sum(math.dist(*line) for line in ends) + DETOUR * behind + sheet.cell_width * cramped + spread

    cells, best = list(cells), cost()
    swaps = [pair for pair in combinations(range(len(cells)), 2) if pair[0] < count]
    for _ in range(PASSES):
        before = best
        for one, other in swaps:
            cells[one], cells[other] = cells[other], cells[one]
            if (tried := cost()) < best:
                best = tried
            else:
                cells[one], cells[other] = cells[other], cells[one]
        if best == before:
            break
    return cells[:count]


@cache
def _grid(sheet: Sheet, rows: int) -> tuple[list[Point], dict[tuple[Point, Point], set[Point]]]:
    """Cells laid like bricks, from the middle outwards, and those that a line between each two would cross."""
    cells = [
        (round((column - (sheet.columns - 1 - row % 2) / 2) * sheet.cell_width), row * ROW_HEIGHT)
        for row in range(-(rows // 2), rows // 2 + 1)
        for column in range(sheet.columns - row % 2)
    ]
    crossed = {}
    for start, end in combinations(cells, 2):
        steps = [_along(start, end, step / 24) for step in range(25)]
        crossed[start, end] = crossed[end, start] = {
            cell
            for cell in cells
            if cell not in (start, end) and any(abs(x - cell[0]) < 46 and abs(y - cell[1]) < 20 for x, y in steps)
        }
    return sorted(cells, key=lambda cell: math.hypot(*cell)), crossed


def _along(start: Point, end: Point, share: float) -> Point:
    return round(start[0] + (end[0] - start[0]) * share), round(start[1] + (end[1] - start[1]) * share)


def _name(thing: Thing, place: Point, sheet: Sheet) -> Caption:
    lines = _wrap(thing.label, NAME_SIZE, sheet.cell_width - 2 * PADDING - 4)
    width = max(_width(line, NAME_SIZE) for line in lines) + 2 * PADDING
    return Caption(*place, max(width, 44), len(lines) * LINE_HEIGHT + 2 * PADDING, lines)


def _frame(boxes: list[Caption], sheet: Sheet) -> Caption:
    top, bottom = min(box.top for box in boxes), max(box.top + box.height for box in boxes)
    return Caption(0, (top + bottom) // 2, sheet.columns * sheet.cell_width + PADDING, bottom - top + 6 * PADDING)


def _rim(box: Caption, other: Caption) -> Point:
    """Where a line to the other leaves the box."""
    reaches = [(box.width / 2 + 2, other.x - box.x), (box.height / 2 + 2, other.y - box.y)]
    return _along((box.x, box.y), (other.x, other.y), min(half / abs(way) for half, way in reaches if way))


def _label(arrows: dict[tuple[Point, Point], str], names: list[Caption], frame: Caption) -> list[Caption]:
    """Place each arrow's words, the shortest arrow's first. Those that would cover other words are left out."""
    dotted = {arrow: [_along(*arrow, step / 24) for step in range(25)] for arrow in arrows}
    labels: list[Caption] = []
    for arrow in sorted(arrows, key=lambda arrow: math.dist(*arrow)):
        taken = [*names, *labels]
        spots = _spots(arrow, _wrap(arrows[arrow], LABEL_SIZE, LABEL_WIDTH), frame)
        free = [spot for spot in spots if not any(map(spot.overlaps, taken))]
        # On its own line and on no other, or it could be read as that one's.
        on_others = [dot for other, dots in dotted.items() if other != arrow for dot in dots]
        clear = (spot for spot in free if any(map(spot.covers, dotted[arrow])) and not any(map(spot.covers, on_others)))
        labels += [next(clear, free[0])] if free else []
    return labels


def _spots(arrow: tuple[Point, Point], lines: list[str], frame: Caption) -> Iterator[Caption]:
    """Where a label could stand within the frame, best first: on its line, or else just beside it."""
    width, height = max(_width(line, LABEL_SIZE) for line in lines) + 2, len(lines) * LINE_HEIGHT
    room = (frame.width - width) // 2
    for across, down in ((0, 0), (width // 2, 0), (-width // 2, 0), (0, -height), (0, height)):
        for share in (0.55, 0.65, 0.45, 0.75, 0.35, 0.85, 0.25):
            x, y = _along(*arrow, share)
            if abs(y + down - frame.y) <= (frame.height - height) // 2:
                yield Caption(min(max(x + across, -room), room), y + down, width, height, lines)


def _wrap(text: str, size: int, room: int) -> list[str]:
    """Break it between words where that is possible. What is longer than three lines ends in an ellipsis."""
    lines, rest = list[str](), " ".join(text.split())
    while rest and len(lines) < MOST_LINES:
        end = next((end for end in range(1, len(rest)) if _width(rest[: end + 1], size) > room), len(rest))
        if end < len(rest) and (space := rest.rfind(" ", 0, end + 1)) > 0:
            end = space
        lines.append(rest[:end])
        rest = rest[end:].lstrip()
    return [*lines[:-1], lines[-1][:-1] + "…"] if rest else lines or [""]


def _width(text: str, size: int) -> int:
    """On the generous side, since the reader's font is not known."""
    return math.ceil(size * sum(map(_ems, text)))


def _ems(character: str) -> float:
    if unicodedata.combining(character):
        return 0
    if character in " .,'’iljftrI()-":
        return 0.38
    if character in "mwMW@…" or unicodedata.east_asian_width(character) in "WF":
        return 1.05
    return 0.74 if character.isupper() else 0.62
