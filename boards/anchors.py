"""Sites for the cells that hold each Keccak core in place.

Every round sends 1,600 wires right across the core. Left alone, the placer may squeeze it into a
strip at the die's edge, where they cannot be routed. All other wires stay within one of the 64
bit slices. So each slice gets a patch of an 8×8 grid in open fabric, with θ's LUTs pinned to it.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from meds_hw.boards.floorplan import Site
from meds_hw.boards.netlist import FLIP_FLOPS, LUTS, Cell, Netlist

_SIDE = 8
_PATCH_COLUMNS, _PATCH_ROWS = 2, range(7, 3, -1)
"""In logic tiles. A patch is as high as the die has room for."""

Tile = tuple[int, int]


class Lut(NamedTuple):
    x: int
    y: int
    letter: str

    @property
    def bel(self) -> str:
        """Its name in nextpnr. A tile's right-hand slice is never one that could be a memory."""
        return f"X{self.x}Y{self.y}/SLICE_X1Y0.{self.letter}6LUT"


def read_logic_tiles(tilegrid: Path) -> set[Tile]:
    """From a die's `tilegrid.json` in X-Ray's database."""
    tiles = json.loads(tilegrid.read_text(encoding="utf-8")).values()
    return {(tile["grid_x"], tile["grid_y"]) for tile in tiles if tile["type"].startswith("CLBL")}


def anchors(netlist: Netlist, tiles: set[Tile], blocks: dict[Cell, Site]) -> dict[Cell, Lut]:
    """`blocks` has the DSPs' sites. The commitment hash goes nearest to the pass that feeds it."""
    cores = _slices(netlist)
    if not cores:
        return {}
    feeders = [site.y for cell, site in blocks.items() if ".pass_b." in cell.name]
    windows = _windows(tiles, len(cores))
    windows.sort(key=lambda window: sum(abs(mean(window[1]) - y) for y in feeders))
    order = sorted(cores, key=lambda block: ".outlet." not in block)
    sites = {}
    for block, (columns, rows) in zip(order, windows, strict=True):
        height = len(rows) // _SIDE
        for z, luts in cores[block].items():
            # θ also joins neighbouring slices, so they snake through the grid.
            down, across = divmod(z, _SIDE)
            across = _SIDE - 1 - across if down % 2 else across
            xs, ys = columns[across * _PATCH_COLUMNS :], rows[down * height :]
            places = product("ABCD", xs[:_PATCH_COLUMNS], ys[:height])
            sites |= {
                lut: Lut(x, y, letter) for lut, (letter, x, y) in zip(luts, places, strict=False)
            }
    return sites


def _slices(netlist: Netlist) -> dict[str, dict[int, list[Cell]]]:
    """For each Keccak core and bit slice, the LUTs that read its state and feed only other LUTs."""

    def loads(cell: Cell, types: frozenset[str]) -> Iterator[Cell]:
        pins = (pin for net in cell.driven() for pin in netlist.loads.get(net, ()))
        return (load for load, _ in pins if load.type in types and load.block == cell.block)

    # The state has lost its names in synthesis, but what is added to it has not.
    homes = {
        lut: int(name[1])
        for addend in netlist.of_type(*FLIP_FLOPS)
        if (name := re.search(r"\.permutation\.addend\d+_(\d+)\.", addend.name))
        for chi in loads(addend, LUTS)
        for state in loads(chi, FLIP_FLOPS)
        for lut in loads(state, LUTS)
        if not any(loads(lut, FLIP_FLOPS))
    }
    cores: dict[str, dict[int, list[Cell]]] = defaultdict(lambda: defaultdict(list))
    for lut, z in homes.items():
        cores[lut.block][z].append(lut)
    return cores


def _windows(tiles: set[Tile], count: int) -> list[tuple[list[int], list[int]]]:
    """The columns and rows of a grid in each of `count` bands of the die."""
    columns, rows = (sorted({tile[axis] for tile in tiles}) for axis in range(2))
    width, band = _SIDE * _PATCH_COLUMNS, len(rows) // count
    windows = []
    for top in range(0, count * band, band):
        for height in (_SIDE * each for each in _PATCH_ROWS if _SIDE * each <= band):
            candidates = [
                (columns[left : left + width], rows[top + down : top + down + height])
                for down in sorted(
                    range(band - height + 1), key=lambda d: abs(2 * d + height - band)
                )
                for left in range(len(columns) - width + 1)
            ]
            if whole := [window for window in candidates if tiles.issuperset(product(*window))]:
                # The narrowest has the fewest DSP and RAM columns in it.
                windows.append(min(whole, key=lambda window: window[0][-1] - window[0][0]))
                break
        else:
            raise ValueError(f"the die has no room for {count} Keccak cores")
    return windows
