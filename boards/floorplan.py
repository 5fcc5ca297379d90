"""Sites for the DSPs and block RAMs.

nextpnr's placers cannot cope with a die whose DSPs are nearly all in use, but do well around DSPs
and RAMs that are pinned. The sites come from the netlist: blocks that are closely connected, be it
through logic, are annealed to lie close together. So any configuration on any die gets a floorplan.
"""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from meds_hw.boards.netlist import DSP, RAM, Cell, Netlist

_COLUMN_COST = 0.6
"""The delay across one column of the grid, in rows."""
_WALKS_PER_PIN, _WALK_STEPS = 40, 300
_SWEEPS = 300


class Site(NamedTuple):
    type: str
    tile: str
    x: int
    y: int
    half: int
    """0 for the lower site of its tile, 1 for the upper."""

    @property
    def bel(self) -> str:
        """Its name in nextpnr."""
        return f"X{self.x}Y{self.y}/{self.type.removesuffix('E1')}_X0Y{self.half}.{self.type}"


def read_sites(tilegrid: Path) -> list[Site]:
    """From a die's `tilegrid.json` in X-Ray's database."""
    types = {"DSP_L": DSP, "DSP_R": DSP, "BRAM_L": RAM, "BRAM_R": RAM}
    return [
        Site(types[tile["type"]], name, tile["grid_x"], tile["grid_y"], half)
        for name, tile in sorted(json.loads(tilegrid.read_text(encoding="utf-8")).items())
        if tile["type"] in types
        for half in range(2)
    ]


def floorplan(netlist: Netlist, sites: list[Site], seed: int) -> dict[Cell, Site]:
    random = np.random.default_rng(seed)
    blocks = netlist.of_type(DSP, RAM)
    # Stand-ins for the empty sites make every move a swap.
    types = [block.type for block in blocks]
    for kind in (DSP, RAM):
        spare = sum(site.type == kind for site in sites) - types.count(kind)
        if spare < 0:
            raise ValueError(f"the design needs {-spare} more {kind} than the die has")
        types += [kind] * spare
    weights = np.zeros((len(sites), len(sites)), np.float32)
    weights[: len(blocks), : len(blocks)] = _attraction(netlist, blocks, random)

    x, y = np.array([(site.x * _COLUMN_COST, site.y) for site in sites], np.float32).T
    cost = (abs(x[:, None] - x) + abs(y[:, None] - y)) ** 1.5
    places = np.empty(len(sites), int)
    places[np.argsort(types, kind="stable")] = np.argsort([s.type for s in sites], kind="stable")
    _anneal(places, np.array(types), len(blocks), weights, cost, random)
    return {block: sites[place] for block, place in zip(blocks, places, strict=False)}


def _attraction(netlist: Netlist, blocks: list[Cell], random: np.random.Generator) -> NDArray:
    """How many wires' worth joins each pair of blocks, were every net a spring.

    Random walks over the nets measure it: they start at a block's pins and end at the next block.
    """
    others = [cell for cell in netlist.cells if cell.type not in (DSP, RAM)]
    number = {cell: index for index, cell in enumerate(blocks + others)}
    pins = {(number[cell], net) for net, loads in netlist.loads.items() for cell, _ in loads}
    pins |= {(number[cell], net) for net, cell in netlist.drivers.items() if net in netlist.loads}
    cells, nets = np.array(sorted(pins)).T

    def neighbours(keys: NDArray, values: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        counts = np.bincount(keys)
        return values[np.argsort(keys, kind="stable")], np.cumsum(counts) - counts, counts

    hops = neighbours(cells, nets), neighbours(nets, cells)
    origins = walkers = np.repeat(cells[cells < len(blocks)], _WALKS_PER_PIN)
    arrivals = np.zeros((len(blocks), len(blocks)))
    for _ in range(_WALK_STEPS):
        for targets, starts, counts in hops:
            walkers = targets[starts[walkers] + random.integers(counts[walkers])]
        arrived = walkers < len(blocks)
        np.add.at(arrivals, (origins[arrived], walkers[arrived]), 1)
        origins, walkers = origins[~arrived], walkers[~arrived]
    np.fill_diagonal(arrivals, 0)
    return (arrivals + arrivals.T) / _WALKS_PER_PIN


def _anneal(
    places: NDArray,
    types: NDArray,
    blocks: int,
    weights: NDArray,
    cost: NDArray,
    random: np.random.Generator,
) -> None:
    """Permute `places` to lower the sum over pairs of weight × cost. Each step weighs all swaps."""
    if not weights.any():
        return
    peers = {kind: np.flatnonzero(types == kind) for kind in (DSP, RAM)}
    hottest = weights.sum() / blocks * cost.mean() / 4
    for temperature in np.geomspace(hottest, hottest / 2000, _SWEEPS):
        pull = weights @ cost[places]  # What each block would cost on each site.
        for block in random.permutation(blocks):
            others = peers[str(types[block])]
            here, there = places[block], places[others]
            change = pull[block, there] - pull[block, here] + pull[others, here]
            change += 2 * weights[block, others] * cost[here, there] - pull[others, there]
            other = others[np.argmin(change - temperature * random.gumbel(size=len(others)))]
            pull += np.outer(weights[block] - weights[other], cost[places[other]] - cost[here])
            places[block], places[other] = places[other], here
