"""A proof that a reworked netlist behaves as the one that it came from, in every cycle.

It pairs nets, starting at the outputs and going back through each cell, registers included. Two
nets are a pair if they are the same constant or input, or the same output of two like cells whose
inputs are pairs in turn. Like cells start alike, so by induction over time, paired nets are equal.
This cannot follow a change of logic, only of wiring, and refuses what it cannot follow.
"""

from typing import Any

from meds_hw.boards.netlist import DSP, Bit, Cell, Netlist

# A DSP adds the operand that bits 4 to 6 of OPMODE choose. Bits 2 and 3, both high, add C as well.
_FROM_CASCADE, _FROM_C = list("100"), list("110")


class NotEquivalent(RuntimeError):
    """A fault in the flow, which must not reach a bitstream."""


def check_equivalent(original: Netlist, reworked: Netlist) -> None:
    if original.ports != reworked.ports:
        raise NotEquivalent("the reworked netlist has other ports")
    sources = _sources(original), _sources(reworked)
    outputs = (port["bits"] for port in original.ports.values() if port["direction"] == "output")
    pending = [(bit, bit) for bits in outputs for bit in bits]
    compared: set[tuple[Cell, Cell]] = set()
    while pending:
        nets = pending.pop()
        (old, old_pin), (new, new_pin) = (
            known.get(net, (None, net)) for known, net in zip(sources, nets, strict=True)
        )
        if old and new and old_pin == new_pin:
            if (old, new) not in compared:
                compared.add((old, new))
                pending += _paired_inputs(old, new)
        elif old or new or old_pin != new_pin:
            found, wanted = (cell.name if cell else "no cell" for cell in (new, old))
            raise NotEquivalent(
                f"the reworked netlist has {new_pin} of {found} for {old_pin} of {wanted}"
            )


def _sources(netlist: Netlist) -> dict[Bit, tuple[Cell | None, Any]]:
    """The cell and the output that drive each net. A DSP's PCOUT is its P."""
    sources: dict[Bit, tuple[Cell | None, Any]] = {}
    for cell in netlist.cells:
        for pin, bits in cell.outputs.items():
            for index, bit in enumerate(bits):
                if bit in sources and isinstance(bit, int):
                    raise NotEquivalent(f"{cell.name} drives a net that has a driver already")
                sources[bit] = cell, f"{'P' if pin == 'PCOUT' else pin}[{index}]"
    return {bit: source for bit, source in sources.items() if isinstance(bit, int)}


def _paired_inputs(old: Cell, new: Cell) -> list[tuple[Bit, Bit]]:
    (settings, inputs), (new_settings, new_inputs) = _function(old), _function(new)
    widths, new_widths = ({pin: len(bits) for pin, bits in x.items()} for x in (inputs, new_inputs))
    if (old.type, settings, widths) != (new.type, new_settings, new_widths):
        raise NotEquivalent(f"{new.name} in the reworked netlist is not like {old.name}")
    return [pair for pin in inputs for pair in zip(inputs[pin], new_inputs[pin], strict=True)]


def _function(cell: Cell) -> tuple[dict[str, str], dict[str, list[Bit]]]:
    """Its parameters and inputs, with the two ways into a DSP's adder written as one."""
    mode = cell.inputs["OPMODE"] if cell.type == DSP else []
    is_direct = mode[4:] == _FROM_C and not cell.number("CREG")
    if "0" not in mode[2:4] or not (is_direct or mode[4:] == _FROM_CASCADE):
        return cell.parameters, cell.inputs
    inputs = {pin: bits for pin, bits in cell.inputs.items() if pin not in ("C", "PCIN")}
    inputs |= {"OPMODE": mode[:4], "addend": cell.inputs["C" if is_direct else "PCIN"]}
    return {name: value for name, value in cell.parameters.items() if name != "CREG"}, inputs
