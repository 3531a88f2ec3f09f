"""Places labels beside points so that they cover neither a point nor each other."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

LINE_PX = 15
# The reader's font is unknown, so these are of a wide one: DejaVu Sans Bold at 12 px.
_CHARACTER_PX = dict.fromkeys(" .:/-·()fijlrtI", 5.2) | dict.fromkeys("mwMW…", 12.3)
_OTHER_CHARACTER_PX = 8.5
_DIRECTIONS = (0, 180, 90, 270, 35, 325, 145, 215, 65, 295, 115, 245)
_DISTANCES_PX = (5, 18, 32, 48, 66, 86, 110, 140)


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def overlap(self, other: "Box") -> float:
        width = min(self.right, other.right) - max(self.left, other.left)
        height = min(self.bottom, other.bottom) - max(self.top, other.top)
        return max(0, width) * max(0, height)

    def nearest(self, x: float, y: float) -> tuple[float, float]:
        return min(max(x, self.left), self.right), min(max(y, self.top), self.bottom)


class Spot(NamedTuple):
    x: float
    y: float
    radius: float
    text: str

    @property
    def box(self) -> Box:
        return Box(self.x - self.radius, self.y - self.radius, self.x + self.radius, self.y + self.radius)


class Label(NamedTuple):
    """Where a spot's text is written."""

    x: float
    y: float  # of the baseline
    anchor: str  # as SVG's `text-anchor`
    leader: tuple[float, float] | None  # the end of a line from the spot, where the text is far from it


def _label(spot: Spot, box: Box) -> Label:
    """Anchored on the spot's side, since the text's true width is not known."""
    x, anchor = (box.left, "start") if box.left >= spot.x else (box.right, "end")
    x, anchor = (spot.x, "middle") if box.left < spot.x < box.right else (x, anchor)
    near = box.nearest(spot.x, spot.y)
    far = math.dist(near, spot[:2]) > spot.radius + 10
    return Label(
        round(x, 1), round(box.bottom - 3.5, 1), anchor, (round(near[0]), round(near[1])) if far else None
    )


def _candidates(spot: Spot) -> Iterator[Box]:
    half_width = sum(_CHARACTER_PX.get(character, _OTHER_CHARACTER_PX) for character in spot.text) / 2
    half_height = LINE_PX / 2
    for distance in _DISTANCES_PX:
        for degrees in _DIRECTIONS:
            dx, dy = (round(part(math.radians(degrees)), 6) for part in (math.cos, math.sin))
            x = spot.x + dx * (spot.radius + distance) + (math.copysign(half_width, dx) if dx else 0)
            y = spot.y - dy * (spot.radius + distance) - (math.copysign(half_height, dy) if dy else 0)
            yield Box(x - half_width, y - half_height, x + half_width, y + half_height)


def place_labels(spots: Sequence[Spot], frame: Box, lines: Sequence[Box] = ()) -> list[Label]:
    """The nearest free place for each. Crossing one of `lines` counts as a few places further off."""
    taken = [spot.box for spot in spots]
    lines = [Box(line.left - 1, line.top - 1, line.right + 1, line.bottom + 1) for line in lines]

    def cost(rank: int, box: Box) -> float:
        covered = sum(map(box.overlap, taken)) + 2 * (box.overlap(box) - box.overlap(frame))
        return 1000 * round(covered, 3) + rank + 9 * sum(box.overlap(line) > 0 for line in lines)

    def best_place(spot: Spot) -> Box:
        """A place costs at least its rank, so the search ends as soon as none further off can win."""
        least, best = math.inf, spot.box
        for rank, box in enumerate(_candidates(spot)):
            if rank >= least:
                break
            if (own := cost(rank, box)) < least:
                least, best = own, box
        return best

    for spot in spots:
        taken.append(best_place(spot))
    return list(map(_label, spots, taken[len(spots) :]))
