"""From rough places to slices, with no two cells on one spot and one control set to a slice."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meds_hw.boards.die import COLUMN, LETTERS, Die, Slice
from meds_hw.boards.netlist import Cell
from meds_hw.boards.placement.graph import PER_STEP, Graph
from meds_hw.boards.placement.units import PlacementUnit, UnitKind, control_set

_DETOURS_TO_SHARE = (200, 600, 2000)
"""How many picoseconds further a flip-flop with time to spare goes to share a slice.

The longer ones pack more tightly, and are tried only if the slices run out.
"""
_FULL = "the die has too few slices for the design"
_STEP_X, _STEP_Y = map(float, PER_STEP[:, 0])


class _OutOfSlices(ValueError):
    """No slice is left that can take a unit."""


@dataclass(eq=False)
class _Tenancy:
    """A slice, and what it holds so far."""

    slice: Slice
    luts: int = 0
    flip_flops: int = 0
    control: Any = None
    units: list[PlacementUnit] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.luts or self.flip_flops)

    def has_room(self, luts: int, flip_flops: int, control: Any) -> bool:
        if flip_flops and self.flip_flops and control != self.control:
            return False
        return max(self.luts + luts, self.flip_flops + flip_flops) <= len(LETTERS)

    def bels(self) -> Iterator[tuple[Cell, str]]:
        """A LUT and the flip-flop that it feeds share a letter."""
        units = sorted(self.units, key=lambda unit: -len(unit.rows))
        for part, cells in (("6LUT", [u.lut for u in units]), ("FF", [u.flip_flop for u in units])):
            for letter, cell in zip(LETTERS, filter(None, cells), strict=False):
                yield cell, self.slice.bel(letter + part)


class _Fabric:
    def __init__(self, die: Die) -> None:
        self.tenancies = {(each.x, each.y, each.half): _Tenancy(each) for each in die.slices}
        self.bels: dict[Cell, str] = {}
        self._at: dict[tuple[int, int], list[_Tenancy]] = defaultdict(list)
        for tenancy in self.tenancies.values():
            self._at[tenancy.slice.place].append(tenancy)
        width, height = np.max(list(self._at), axis=0).tolist()
        self._rightmost = width
        steps = product(range(-width, width + 1, COLUMN), range(-height, height + 1))
        self._steps = sorted((_STEP_X * abs(x) + _STEP_Y * abs(y), x, y) for x, y in steps)

    def around(self, x: float, y: float) -> Iterator[tuple[float, _Tenancy]]:
        """Every slice and its distance in picoseconds, nearest first."""
        # From beyond the last column of slices, the steps would not reach them all.
        x, y = COLUMN * round(min(x, self._rightmost) / COLUMN), round(y)
        for distance, across, up in self._steps:
            for tenancy in self._at.get((x + across, y + up), ()):
                yield distance, tenancy

    def take_slices(self, unit: PlacementUnit, x: float, y: float) -> Slice:
        """Give a chain or a memory the nearest column of empty slices. Returns the lowest."""
        columns = (self._column(lowest.slice, unit.height) for _, lowest in self.around(x, y))
        fitting = (
            c for c in columns if c and (c[0].slice.can_be_memory or unit.kind is UnitKind.CHAIN)
        )
        if not (column := next(fitting, None)):
            raise _OutOfSlices(_FULL)
        for tenancy in column:
            tenancy.luts, tenancy.flip_flops = unit.needs
        self.bels |= {c: column[row].slice.bel(unit.parts[c]) for c, row in unit.rows.items()}
        return column[0].slice

    def _column(self, lowest: Slice, height: int) -> list[_Tenancy]:
        """Nothing, unless all are empty. A chain cannot cross a row of the clock tree."""
        keys = [(lowest.x, lowest.y - row, lowest.half) for row in range(height)]
        column = [self.tenancies[key] for key in keys if key in self.tenancies]
        return column if len(column) == height and all(t.is_empty for t in column) else []

    def settle(self, unit: PlacementUnit, x: float, y: float, detour: float) -> Slice:
        """Give a letter the nearest slice with room, or a shared one up to `detour` further."""
        (luts, flip_flops), flip_flop = unit.needs, unit.flip_flop
        control = flip_flop and control_set(flip_flop)
        best, least = None, np.inf
        for distance, tenancy in self.around(x, y):
            if distance >= least:
                break
            if tenancy.has_room(luts, flip_flops, control):
                opens = flip_flops and not tenancy.flip_flops
                cost = distance + detour * (opens + tenancy.is_empty / 2)
                if cost < least:
                    best, least = tenancy, cost
        if not best:
            raise _OutOfSlices(_FULL)
        best.luts, best.flip_flops = best.luts + luts, best.flip_flops + flip_flops
        best.control = control or best.control
        best.units.append(unit)
        return best.slice


def legalise(
    units: list[PlacementUnit], graph: Graph, places: NDArray, die: Die
) -> tuple[dict[Cell, str], NDArray]:
    """The bel of each cell in a slice, and each unit's place.

    Chains and memories choose first, since they need whole slices, and then the rest. Within each
    of the two, the unit with the least slack goes first.
    """
    for detour in _DETOURS_TO_SHARE[:-1]:
        with suppress(_OutOfSlices):
            return _fill(units, graph, places, die, detour)
    return _fill(units, graph, places, die, _DETOURS_TO_SHARE[-1])


def _fill(
    units: list[PlacementUnit], graph: Graph, places: NDArray, die: Die, detour: float
) -> tuple[dict[Cell, str], NDArray]:
    fabric, estimate, places = _Fabric(die), graph.estimate(places), places.copy()
    slacks = np.full(len(units), estimate.period)
    for ends in (graph.sources, graph.sinks):
        np.minimum.at(slacks, ends, estimate.slacks)
    movable = [k for k, unit in enumerate(units) if unit.kind is not UnitKind.BLOCK]
    for k in sorted(movable, key=lambda k: (units[k].kind is UnitKind.LETTER, slacks[k])):
        x, y = places[:, k]
        if units[k].kind is not UnitKind.LETTER:
            home = fabric.take_slices(units[k], x, y)
        else:
            home = fabric.settle(units[k], x, y, min(slacks[k] / 4, detour))
        places[:, k] = home.place
    letters = (pair for tenancy in fabric.tenancies.values() for pair in tenancy.bels())
    return fabric.bels | dict(letters), places
