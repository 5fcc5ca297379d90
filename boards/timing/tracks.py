"""What the name of a wire in a 7-series switch box says of its kind and of where it leads.

`NE6BEG2` is the beginning of the third wire that runs six boxes to the north-east, and `NE6END2` is
its end. A few names have `_N` or `_S` in them: they are a row north or south of the wire proper.
"""

import re
from functools import cache
from typing import NamedTuple

_SPANS = {"1": "single", "2": "double", "4": "quad", "6": "hex"}
_DIAGONALS = {"2": (1, 1), "6": (2, 4)}
_LONG_TAPS = {
    "LH": tuple((columns, 0) for columns in (-12, -6, 6, 12)),
    "LV": tuple((0, rows) for rows in (-18, -9, 9, 18)),
    "LVB": ((0, -12), (0, 12)),
}

_SPAN = re.compile(r"([NSEW][NSEWLR])([1246])(?:BEG|END)\w*(\d)")
_LONG = re.compile(r"(LH|LVB|LV)(?:_L)?\d+")
_PIN_FEED = re.compile(r"(IMUX|BYP|G?FAN|CTRL)(_ALT|_BOUNCE)?(?:_L|_[NS]3_)?(\d+)")


class Track(NamedTuple):
    kind: str
    """The class that it has in the fit of delays. Wires outside the switch boxes are "local"."""
    name: str = ""
    """The same for all names of one wire."""
    taps: tuple[tuple[int, int], ...] = ((0, 0),)
    """How many columns east and rows north of its beginning it can be tapped."""
    row_offset: int = 0
    """From this name's row north to that of the wire proper."""


@cache
def track(wire: str) -> Track:
    offset = ("_S" in wire) - ("_N" in wire)
    if span := _SPAN.fullmatch(wire):
        heading, length, lane = span.groups()
        east, north = (("E" in heading) - ("W" in heading)), (("N" in heading) - ("S" in heading))
        columns, rows = _DIAGONALS[length] if east and north else (int(length), int(length))
        return Track(_SPANS[length], heading + lane, ((east * columns, north * rows),), offset)
    if long := _LONG.fullmatch(wire):
        return Track("long", long[1], _LONG_TAPS[long[1]])
    if feed := _PIN_FEED.fullmatch(wire):
        return Track(feed[1], f"{feed[2] or ''}{feed[3]}", row_offset=offset)
    return Track("local")
