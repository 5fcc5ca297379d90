"""A place for every cell, chosen for the clock.

nextpnr's placers see neither the paths at the DSPs nor the fitted delays, and cannot cope with a
die whose DSPs are nearly all in use. So the flow places the packed design itself, and pins its
cells. Nothing here knows a scheme or a block: all follows from the netlist.

`units` groups the cells, and `graph` estimates their timing. `floorplan` places the DSPs and block
RAMs, `spread` finds rough places for the rest with the help of `density`, and `legalise` turns
those into slices.
"""

from typing import NamedTuple

import numpy as np

from meds_hw.boards.die import Die, Site
from meds_hw.boards.netlist import Netlist
from meds_hw.boards.placement.floorplan import floorplan
from meds_hw.boards.placement.graph import Graph
from meds_hw.boards.placement.legalise import legalise
from meds_hw.boards.placement.spread import spread
from meds_hw.boards.placement.units import UnitKind, registers, units_of


class Placement(NamedTuple):
    bels: dict[str, str]
    """By cell, nextpnr's name for its place. Only the pads and the clock's source have none."""
    sites: dict[str, Site]
    """Of the DSPs and block RAMs."""
    period: float
    """The clock period that the distances promise, in picoseconds."""


class Placer:
    def __init__(self, packed: Netlist, die: Die) -> None:
        self._packed, self.die = packed, die
        self._units = units_of(packed)
        self._graph = Graph(packed, self._units)

    def place(self, seed: int) -> Placement:
        units, graph = self._units, self._graph
        random = np.random.default_rng(seed)
        plan = floorplan(units, graph, self.die.sites, random)
        bels, places = legalise(
            units, graph, spread(units, graph, self.die, plan, random), self.die
        )
        sites = {cell: site for k, site in plan.items() for cell in units[k].rows}
        bels |= {cell: site.bel for cell, site in sites.items()}
        return Placement(
            {cell.name: bel for cell, bel in bels.items()},
            {cell.name: site for cell, site in sites.items()},
            graph.estimate(places).period,
        )

    def cells_that_packing_leaves_alone(self) -> list[str]:
        """Those that can be pinned before packing, with the rest left to nextpnr's own placer.

        The packer makes chains and memories anew. It may tie any flip-flop to what feeds it, and
        a cell that is tied to an unpinned one cannot be pinned.
        """
        packed, tied = self._packed, set()
        for unit in self._units:
            fed = {
                register
                for cell in unit.rows
                for output in cell.outputs
                if output.startswith("O")
                for register in registers(packed, cell, output)
            }
            if unit.kind in (UnitKind.CHAIN, UnitKind.MEMORY) or len(fed) > 1:
                tied |= {*unit.rows, *fed}
        return [cell.name for unit in self._units for cell in unit.rows if cell not in tied]
