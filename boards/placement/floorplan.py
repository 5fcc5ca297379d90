"""Sites for the DSPs and block RAMs, which have too few to spread as the logic does.

Blocks that are closely connected, be it through logic, are annealed to lie close together.
"""

import numpy as np
from numpy.typing import NDArray

from meds_hw.boards.die import Site
from meds_hw.boards.netlist import DSP, RAM
from meds_hw.boards.placement.graph import PER_STEP, Graph
from meds_hw.boards.placement.units import PlacementUnit, UnitKind

_WALKS_PER_PIN, _WALK_STEPS = 40, 300
_SWEEPS = 300


def floorplan(
    units: list[PlacementUnit], graph: Graph, sites: list[Site], random: np.random.Generator
) -> dict[int, Site]:
    """By the number of the unit."""
    blocks = [k for k, unit in enumerate(units) if unit.kind is UnitKind.BLOCK]
    # Stand-ins for the empty sites make every move a swap.
    types = [cell.type for k in blocks for cell in units[k].rows]
    for kind in (DSP, RAM):
        spare = sum(site.type == kind for site in sites) - types.count(kind)
        if spare < 0:
            raise ValueError(f"the design needs {-spare} more {kind} than the die has")
        types += [kind] * spare
    if not blocks:
        return {}
    weights = np.zeros((len(sites), len(sites)), np.float32)
    weights[: len(blocks), : len(blocks)] = _attraction(graph, blocks, len(units), random)

    lines = (np.array([site.place for site in sites]).T * PER_STEP / PER_STEP.max()).astype("f4")
    cost = abs(lines[:, :, None] - lines[:, None]).sum(0) ** 1.5
    places = np.empty(len(sites), int)
    places[np.argsort(types, kind="stable")] = np.argsort([s.type for s in sites], kind="stable")
    _anneal(places, np.array(types), len(blocks), weights, cost, random)
    return {block: sites[place] for block, place in zip(blocks, places, strict=False)}


def _attraction(
    graph: Graph, blocks: list[int], count: int, random: np.random.Generator
) -> NDArray:
    """How many wires' worth joins each pair of blocks among `count` units, were every net a spring.

    Random walks over the nets measure it: they start at a block's pins and end at the next block.
    """
    nets, units = graph.pins
    number = np.full(count, -1)
    number[blocks] = range(len(blocks))

    def neighbours(keys: NDArray, values: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        counts = np.bincount(keys)
        return values[np.argsort(keys, kind="stable")], np.cumsum(counts) - counts, counts

    hops = neighbours(units, nets), neighbours(nets, units)
    origins = walkers = np.repeat(units[number[units] >= 0], _WALKS_PER_PIN)
    arrivals = np.zeros((len(blocks), len(blocks)))
    for _ in range(_WALK_STEPS):
        for targets, starts, counts in hops:
            walkers = targets[starts[walkers] + random.integers(counts[walkers])]
        arrived = number[walkers] >= 0
        np.add.at(arrivals, (number[origins[arrived]], number[walkers[arrived]]), 1)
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
