"""The sites of a die, from its `tilegrid.json` in X-Ray's database.

A place is counted in rows of logic tiles, up and across, with a column as wide as two rows.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from meds_hw.boards.netlist import DSP, RAM

COLUMN = 2
LETTERS = "ABCD"
"""A slice has a LUT and a flip-flop at each."""

_BLOCK_TILES = {"DSP_L": DSP, "DSP_R": DSP, "BRAM_L": RAM, "BRAM_R": RAM}
_BLOCK_ROWS = (1, 3)
"""Where the two sites of a DSP or block RAM tile are, above its first row."""


class Site(NamedTuple):
    """Of a DSP or a block RAM."""

    type: str
    tile: str
    x: int
    y: int
    """The tile's place on nextpnr's grid."""
    half: int
    """0 for the lower site of its tile, 1 for the upper."""

    @property
    def bel(self) -> str:
        """Its name in nextpnr."""
        return f"X{self.x}Y{self.y}/{self.type.removesuffix('E1')}_X0Y{self.half}.{self.type}"

    @property
    def place(self) -> tuple[int, int]:
        x, y = _place(self.tile)
        return x, y + _BLOCK_ROWS[self.half]


class Slice(NamedTuple):
    x: int
    y: int
    """The tile's place on nextpnr's grid, on which y grows downwards and skips the clock rows."""
    half: int
    """0 for the left slice of its tile, 1 for the right."""
    can_be_memory: bool
    place: tuple[int, int]

    def bel(self, name: str) -> str:
        """nextpnr's name for its part `name`, such as `A6LUT`."""
        return f"X{self.x}Y{self.y}/SLICE_X{self.half}Y0.{name}"


@dataclass(frozen=True)
class Die:
    slices: list[Slice]
    sites: list[Site]
    switch_boxes: dict[str, tuple[int, int]]
    """The column and row of each, by nextpnr's name for its tile."""

    @staticmethod
    def read(tilegrid: Path) -> "Die":
        slices, sites, boxes = [], [], {}
        for name, tile in sorted(json.loads(tilegrid.read_text(encoding="utf-8")).items()):
            kind, x, y = tile["type"], tile["grid_x"], tile["grid_y"]
            if kind in ("INT_L", "INT_R"):
                boxes[f"X{x}Y{y}"] = _column_and_row(name)
            for half in range(2):
                if kind in _BLOCK_TILES:
                    sites.append(Site(_BLOCK_TILES[kind], name, x, y, half))
                elif kind.startswith("CLBL"):
                    is_memory = kind.startswith("CLBLM") and half == 0
                    slices.append(Slice(x, y, half, is_memory, _place(name)))
        return Die(slices, sites, boxes)


def _place(tile: str) -> tuple[int, int]:
    column, row = _column_and_row(tile)
    return COLUMN * column, row


def _column_and_row(tile: str) -> tuple[int, int]:
    """A tile is named after the column and the row of its switch box."""
    column, row = map(int, re.findall(r"\d+", tile)[-2:])
    return column, row
