"""What a netlist must be like for the open tools to time it and to encode it correctly."""

from collections.abc import Iterator
from functools import cache

from meds_hw.boards.fasm import TIED_PINS
from meds_hw.boards.netlist import DSP, FLIP_FLOPS, LOGIC, LUT_RAMS, LUTS, RAM, Cell, Netlist

LOGIC_LEVELS = 2
"""The most LUTs in series between a DSP or block RAM and the registers on either side of it."""

_PLAIN = FLIP_FLOPS | LOGIC | LUT_RAMS | {DSP, RAM, "IBUF", "OBUF", "BUFG", "MMCME2_ADV"}
_CASCADES = ("PCIN", "ACIN", "BCIN", "CARRYCASCIN", "MULTSIGNIN")
_SHOWN = 10


def check_rules(netlist: Netlist) -> None:
    if found := violations(netlist):
        more = [f"and {len(found) - _SHOWN} more"] if len(found) > _SHOWN else []
        raise ValueError("\n  ".join(["the netlist is unsafe to build:", *found[:_SHOWN], *more]))


def violations(netlist: Netlist) -> list[str]:
    found = [(cell, fault) for cell in netlist.cells for fault in _mode_faults(cell)]
    return [f"{cell.name} {fault}" for cell, fault in [*found, *_register_faults(netlist)]]


def _mode_faults(cell: Cell) -> Iterator[str]:
    if cell.type not in _PLAIN:
        yield f"is a {cell.type}, which this flow does not trust the tools with"
    elif cell.type == DSP:
        if any(pin in _CASCADES for pin, _ in cell.data_inputs()):
            yield "is in a cascade; register the sum on its way to the C port"
        if any(isinstance(cell.inputs[bus][bit], int) for bus, bit in TIED_PINS):
            yield "has a mode pin that is not constant and cannot be routed"
    elif cell.type == RAM:
        widths = [cell.number(f"{use}_WIDTH_{port}") for use in ("READ", "WRITE") for port in "AB"]
        if max(widths) > 18:
            yield "is in simple dual-port mode"
        if any(cell.number(f"{value}_{port}") for value in ("INIT", "SRVAL") for port in "AB"):
            yield "has an output that starts or resets to other than zero"
    elif cell.type in LUT_RAMS and any(cell.number(f"INIT_{port}") for port in "ABCD"):
        yield "is a LUT RAM that starts as other than zeros"


def _register_faults(netlist: Netlist) -> Iterator[tuple[Cell, str]]:
    """The router does not see paths at DSPs, so they must be short by construction."""

    def levels(cell: Cell) -> int:
        return cell.type in LUTS | LUT_RAMS

    @cache
    def before(net: int) -> int:
        cell = netlist.drivers.get(net)
        if cell is None or cell.type not in LOGIC | LUT_RAMS:
            return 0
        nets = (bit for pin, bit in cell.data_inputs() if _flows_through(cell, pin))
        return levels(cell) + max(map(before, nets), default=0)

    @cache
    def after(cell: Cell) -> int:
        loads = (load for net in cell.driven() for load in netlist.loads.get(net, ()))
        logic = (load for load, pin in loads if _flows_through(load, pin))
        return max((levels(load) + after(load) for load in logic), default=0)

    for cell in netlist.of_type(DSP, RAM):
        if cell.type == DSP and not _is_registered(cell):
            yield cell, "has a path from an input to its output with no register"
        deepest = max((before(net) for _, net in cell.data_inputs()), default=0)
        for depth, side in ((deepest, "before"), (after(cell), "after")):
            if depth > LOGIC_LEVELS:
                yield cell, f"has {depth} levels of logic between it and the register {side} it"


def _flows_through(cell: Cell, pin: str) -> bool:
    return cell.type in LOGIC or (cell.type in LUT_RAMS and pin.startswith("ADDR"))


def _is_registered(dsp: Cell) -> bool:
    multiplied = {"A", "B", "D"} if dsp.number("MREG") else set()
    held = multiplied | {bus for bus in "ABCD" if dsp.number(f"{bus}REG")}
    used = {pin for pin, _ in dsp.data_inputs() if not pin.startswith(("CE", "RST"))}
    return bool(dsp.number("PREG")) or used <= held
