"""Changes to Yosys's netlist that keep its behaviour and make it easier to place."""

from collections import defaultdict
from dataclasses import replace
from functools import cache
from itertools import combinations, count

from meds_hw.boards.netlist import DSP, FLIP_FLOPS, LUTS, Bit, Cell, Netlist

_XOR_USERS = 3
_WIDELY_USED, _LOCAL_LOADS = 40, 8
"""The fan-out from which a cell is copied, for each block that has so many of its loads."""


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
    return Netlist(netlist.ports, list(cells.values()))


def for_placement(netlist: Netlist) -> Netlist:
    """The same design with more cells, and shorter wires between them."""
    return with_local_copies(with_shared_xors(netlist))


def with_shared_xors(netlist: Netlist) -> Netlist:
    """Where several LUTs each XOR the same two nets, do it once, in a LUT of its own.

    The smallest Keccak round repeats θ's last XOR in three six-input LUTs of χ. That has twice
    the long wires in less room, which is more than the router can fit.
    """
    users = defaultdict(list)
    for lut in netlist.of_type("LUT4", "LUT5", "LUT6"):
        inputs = _lut_inputs(lut)
        for i, j in combinations(range(len(inputs)), 2):
            if _sees_only_xor(lut.number("INIT"), len(inputs), i, j):
                users[frozenset((inputs[i], inputs[j]))].append(lut)

    cells = {cell: cell for cell in netlist.cells}
    added: list[Cell] = []
    nets = count(netlist.unused_net)
    for pair, luts in users.items():
        luts = [lut for lut in luts if pair <= set(_lut_inputs(cells[lut]))]
        if len(luts) < _XOR_USERS:
            continue
        net, (first, second), block = next(nets), sorted(pair, key=str), luts[0].block
        xor = Cell(f"{block}.xor.{net}".lstrip("."), "", {}, {}, {"O": [net]}, block)
        added.append(_with_table(xor, [first, second], "0110"))
        for lut in luts:
            # With `second` at zero, `first` stands for the XOR.
            inputs, table = _lut_inputs(cells[lut]), cells[lut].number("INIT")
            rows = [row for row in range(1 << len(inputs)) if not row >> inputs.index(second) & 1]
            kept = [net if bit == first else bit for bit in inputs if bit != second]
            cells[lut] = _with_table(lut, kept, "".join(str(table >> r & 1) for r in rows[::-1]))
    return Netlist(netlist.ports, [*cells.values(), *added])


def _lut_inputs(lut: Cell) -> list[Bit]:
    return [lut.inputs[pin][0] for pin in sorted(lut.inputs)]


def _with_table(lut: Cell, inputs: list[Bit], table: str) -> Cell:
    pins = {f"I{index}": [bit] for index, bit in enumerate(inputs)}
    return replace(lut, type=f"LUT{len(inputs)}", parameters={"INIT": table}, inputs=pins)


@cache
def _sees_only_xor(table: int, inputs: int, i: int, j: int) -> bool:
    both = 1 << i | 1 << j
    return all(table >> row & 1 == table >> (row ^ both) & 1 for row in range(1 << inputs))


def with_local_copies(netlist: Netlist) -> Netlist:
    """Give blocks their own copies of widely used cells that only registers feed.

    Blocks register signals from afar, such as the choice of prime, so that the way across the die
    has a cycle to itself. Yosys sees that these registers are equal, and keeps one. The gates go
    first, so that a reset that is two registers ORed becomes local as a whole.
    """
    return _copied(_copied(netlist, LUTS), FLIP_FLOPS)


def _copied(netlist: Netlist, types: frozenset[str]) -> Netlist:
    def reach(loads: list[tuple[Cell, str]]) -> int:
        """The pins that a net has to get to, looking through one LUT."""
        return sum(
            len(netlist.loads.get(next(load.driven()), ())) if load.type in LUTS else 1
            for load, _ in loads
        )

    cells = {cell: cell.rewired(lambda bit: bit) for cell in netlist.cells}
    copies: list[tuple[Cell, str, int]] = []
    nets = count(netlist.unused_net)
    for original in netlist.of_type(*types):
        (net,) = original.driven()
        loads = netlist.loads.get(net, [])
        sources = (netlist.drivers.get(bit) for _, bit in original.data_inputs())
        if reach(loads) < _WIDELY_USED or not all(s and s.type in FLIP_FLOPS for s in sources):
            continue
        by_block = defaultdict(list)
        for load, pin in loads:
            by_block[load.block].append((load, pin))
        served = [block for block, pins in by_block.items() if reach(pins) >= _LOCAL_LOADS]
        # The original serves the blocks with few loads, or else the first.
        for block in served[len(served) == len(by_block) :]:
            copies.append((cells[original], block, local := next(nets)))
            for load, pin in by_block[block]:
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
