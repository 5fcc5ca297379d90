"""The delay of a routed connection, as a sum over the kinds of wire that it takes.

The figures, in picoseconds, are the Silinx project's fit to Vivado's slow corner on an Artix-7 of
speed grade -1. The routes are the `ROUTING` attributes of nextpnr's JSON output.

That attribute lists a net's switches, each with the wire that it drives and the wire that it taps.
A wire has another name in each tile that it reaches, and only the chip database joins them. But
the switches stand branch by branch, from the last branch made to the first, each from where it
forks to its sink. So a switch taps the wire before it in the list, unless it begins a branch.
Then it taps the wire of an earlier branch that is of the same track and ends at that place. No
such wire is found where one has turned back at the die's edge or crossed a gap in it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from meds_hw.boards.die import LETTERS
from meds_hw.boards.packed import CARRY
from meds_hw.boards.timing.delays import FITTED_OUTPUTS
from meds_hw.boards.timing.tracks import track

_WIRE_DELAYS = {
    "single": 154,
    "double": 192,
    "quad": 327,
    "hex": 248,
    "long": 400,
    "IMUX": 272,
    "BYP": 75,
    "FAN": 81,
    "GFAN": 81,
    "CTRL": 91,
}
_SITE_TO_SITE = 234
"""Leaving one site and entering the next."""

_LUT_OUTPUT = re.compile(r"CLBL[LM]_(?:LL?|M)_[A-D](?:MUX)?")
_LUT_INPUT = re.compile(r"CLBL[LM]_(?:LL?|M)_[A-D][1-6]")

Time = float | None
"""None where a route cannot be followed."""
_Tap = tuple[str, str, int, int]
"""A track's kind and name, and a column and a row."""


def linear_fit(nextpnr_delay: float) -> float:
    """For a route that cannot be followed. 810 is a margin of three times the fit's rms error."""
    return 1.25 * nextpnr_delay + 190 + 810


class _Switch(NamedTuple):
    tile: str
    drives: str
    taps: str
    """A wire inside a site has the site's name and a dot before its own."""

    @property
    def delay(self) -> Time:
        if self.taps.startswith("BRAM_CASC"):
            return None  # The fit has no figure for passing an address from RAM to RAM.
        if _LUT_OUTPUT.fullmatch(self.drives) and _LUT_INPUT.fullmatch(self.taps):
            return _SITE_TO_SITE + FITTED_OUTPUTS["O6"]
        if "." in self.taps and "." not in self.drives and "COUT" not in self.taps:
            return _SITE_TO_SITE
        return _WIRE_DELAYS.get(track(self.drives).kind, 0)


class Route:
    """One net, from its `ROUTING` attribute and the column and row of each switch box."""

    def __init__(self, routing: str, switch_boxes: Mapping[str, tuple[int, int]]) -> None:
        self._boxes = switch_boxes
        self._named: dict[str, Time] = {}
        self._taps: dict[_Tap | None, list[Time]] = defaultdict(list)
        self._in_site: dict[str, dict[str, Time]] = defaultdict(dict)
        fields = routing.split(";")
        wires = list(zip(fields[::3], fields[1::3], strict=False))
        for source in (wire for wire, switch in wires if not switch):
            self._note(source, 0)
        for branch in reversed(list(_branches([item for item in wires if item[1]]))):
            time = self._at_fork(branch[0][1])
            for wire, switch in branch:
                delay = switch.delay
                time = None if time is None or delay is None else time + delay
                self._note(wire, time)
                self._note(f"{switch.tile}/{switch.drives}", time)
                for shift in track(switch.drives).taps:
                    if tap := self._tap(switch.tile, switch.drives, *shift):
                        self._taps[tap].append(time)

    def delay_to(self, bel: str, pin: str) -> Time:
        """To `pin` of the cell on `bel`. Failing that pin's own wire, to the last in its site."""
        site, _, part = bel.partition(".")
        wires = self._in_site.get(site, {})
        pattern = _wires_of_pin(part, pin)
        times = [time for wire, time in wires.items() if pattern.fullmatch(wire)]
        return _latest(times or list(wires.values()))

    def _note(self, wire: str, time: Time) -> None:
        self._named[wire] = time
        site, _, name = wire.partition(".")
        if name:
            self._in_site[site][name] = time

    def _at_fork(self, switch: _Switch) -> Time:
        if (name := f"{switch.tile}/{switch.taps}") in self._named:
            return self._named[name]
        return _latest(self._taps.get(self._tap(switch.tile, switch.taps), []))

    def _tap(self, tile: str, wire: str, across: int = 0, up: int = 0) -> _Tap | None:
        """The place that is so far from where `wire` has that name."""
        way = track(wire)
        if way.kind == "local" or tile not in self._boxes:
            return None
        column, row = self._boxes[tile]
        return way.kind, way.name, column + across, row + way.row_offset + up


def _branches(wires: list[tuple[str, str]]) -> Iterator[list[tuple[str, _Switch]]]:
    branch: list[tuple[str, _Switch]] = []
    for wire, name in wires:
        switch = _Switch(*name.split("/")[:3])
        if branch and not _may_follow(branch[-1][1], switch):
            yield branch
            branch = []
        branch.append((wire, switch))
    if branch:
        yield branch


def _may_follow(driver: _Switch, switch: _Switch) -> bool:
    if "." in driver.drives or "." in switch.taps:
        return (driver.tile, driver.drives) == (switch.tile, switch.taps)
    kinds = {track(driver.drives).kind, track(switch.taps).kind}
    return len(kinds) == 1 or "local" in kinds


def _latest(times: list[Time]) -> Time:
    known = [time for time in times if time is not None]
    return max(known) if known and len(known) == len(times) else None


@cache
def _wires_of_pin(part: str, pin: str) -> re.Pattern[str]:
    """The wires of a site that end at a pin of one of its parts."""
    if part.endswith("LUT") and pin.startswith("A"):
        return re.compile(f"{part[0]}[1-6]")  # The router swaps a LUT's inputs.
    if part.endswith("FF"):
        return re.compile(f"{part}MUX_OUT" if pin == "D" else f"{pin}USEDMUX_OUT")
    if part == CARRY and (stage := re.fullmatch(r"(S|DI)(\d)", pin)):
        letter = LETTERS[int(stage[2])]
        return re.compile(f"{letter}6LUT_O6" if stage[1] == "S" else f"{letter}CY0_OUT")
    return re.compile(re.escape(pin))
