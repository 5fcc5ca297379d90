"""Changes to Yosys's netlist that make it easier to place, each proved to keep its behaviour."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import count

from meds_hw.boards.equivalence import check_equivalent
from meds_hw.boards.netlist import DSP, FLIP_FLOPS, LUTS, RAM, Cell, Netlist

_WIDELY_USED, _LOCAL_LOADS = 40, 8
"""The fan-out from which a cell is copied, for each block that has so many of its loads."""
_RAMS_PER_COPY = 12

Loads = list[tuple[Cell, str]]


def without_cascades(netlist: Netlist) -> Netlist:
    """Send each sum that goes from PCOUT to PCIN from P to C instead.

    Yosys makes cascades where it can, but they tie DSPs to neighbouring sites, and nextpnr cannot
    place one of more than ten.
    """
    cells = {cell: cell.rewired(lambda bit: bit) for cell in netlist.cells}
    for dsp in netlist.of_type(DSP):
        if isinstance(net := dsp.inputs.get("PCIN", ["0"])[0], int):
            upper, lower = cells[dsp], cells[netlist.drivers[net]]
            del upper.inputs["PCIN"], lower.outputs["PCOUT"]
            upper.inputs["C"] = lower.outputs["P"]
            upper.inputs["OPMODE"][4:] = "110"  # The Z multiplexer's choice of C, from bit 4 up.
            upper.parameters = dsp.parameters | {"CREG": "0"}
    return _proved(netlist, Netlist(netlist.ports, list(cells.values())))


def with_local_copies(netlist: Netlist) -> Netlist:
    """Copy widely used cells, so that each copy's loads can lie close together.

    Blocks register signals from afar, such as the choice of prime, so that the way across the die
    has a cycle to itself. Yosys sees that these registers are equal, and keeps one. Each block gets
    its own again. The gates go first, so that a reset that is two registers ORed becomes local as a
    whole. Last, a large memory's address is registered once for every few block RAMs.
    """
    reworked = netlist
    for types, share in ((LUTS, _by_block), (FLIP_FLOPS, _by_block), (FLIP_FLOPS, _by_few_rams)):
        reworked = _copied(reworked, types, share)
    return _proved(netlist, reworked)


def _proved(original: Netlist, reworked: Netlist) -> Netlist:
    check_equivalent(original, reworked)
    return reworked


def _by_block(netlist: Netlist, original: Cell, loads: Loads) -> list[Loads]:
    """If only registers feed the cell, each block that has many of its loads gets a copy."""

    def reach(pins: Loads) -> int:
        """The pins that a net has to get to, looking through one LUT."""
        return sum(
            len(netlist.loads.get(next(load.driven()), ())) if load.type in LUTS else 1
            for load, _ in pins
        )

    sources = (netlist.drivers.get(bit) for _, bit in original.data_inputs())
    if reach(loads) < _WIDELY_USED or not all(s and s.type in FLIP_FLOPS for s in sources):
        return []
    by_block = defaultdict(list)
    for load, pin in loads:
        by_block[load.block].append((load, pin))
    served = [pins for pins in by_block.values() if reach(pins) >= _LOCAL_LOADS]
    # The original serves the blocks with few loads, or else the first.
    return served[len(served) == len(by_block) :]


def _by_few_rams(netlist: Netlist, original: Cell, loads: Loads) -> list[Loads]:
    rams = [(load, pin) for load, pin in loads if load.type == RAM and pin.startswith("ADDR")]
    return [
        rams[at : at + _RAMS_PER_COPY] for at in range(_RAMS_PER_COPY, len(rams), _RAMS_PER_COPY)
    ]


def _copied(
    netlist: Netlist, types: frozenset[str], share: Callable[[Netlist, Cell, Loads], list[Loads]]
) -> Netlist:
    """`share` gives, for a cell of these types and its loads, the loads of each copy to be made."""
    cells = {cell: cell.rewired(lambda bit: bit) for cell in netlist.cells}
    copies: list[tuple[Cell, str, int]] = []
    nets = count(netlist.unused_net)
    for original in netlist.of_type(*types):
        (net,) = original.driven()
        for loads in share(netlist, original, netlist.loads.get(net, [])):
            copies.append((cells[original], loads[0][0].block, local := next(nets)))
            for load, pin in loads:
                inputs = cells[load].inputs
                inputs[pin] = [local if bit == net else bit for bit in inputs[pin]]
    added = [
        replace(
            cell,
            name=f"{block}.copy.{net}".lstrip("."),
            outputs={pin: [net] for pin in cell.outputs},
            block=block,
        )
        for cell, block, net in copies
    ]
    return Netlist(netlist.ports, [*cells.values(), *added])
