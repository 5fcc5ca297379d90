"""A flat netlist of Xilinx cells, in Yosys's JSON format."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

Bit = int | str
"""The number of a net, or the constant "0" or "1"."""

DSP, RAM = "DSP48E1", "RAMB18E1"
FLIP_FLOPS = frozenset({"FDRE", "FDSE", "FDCE", "FDPE"})
LUTS = frozenset({"INV", *(f"LUT{inputs}" for inputs in range(1, 7))})
LUT_RAMS = frozenset({"RAM32M", "RAM64M"})
LOGIC = LUTS | {"CARRY4", "MUXF7", "MUXF8"}
CLOCK_PINS = frozenset({"CLK", "WCLK", "CLKARDCLK", "CLKBWRCLK"})


@dataclass(eq=False)
class Cell:
    name: str
    type: str
    parameters: dict[str, str]
    inputs: dict[str, list[Bit]]
    outputs: dict[str, list[Bit]]
    block: str
    """The path of the submodule that the cell came from, such as `transform.pass_a`."""

    def number(self, parameter: str) -> int:
        return int(self.parameters.get(parameter, "0"), 2)

    def data_inputs(self) -> Iterator[tuple[str, int]]:
        """The pin and net of each input that is neither a constant nor a clock."""
        for pin, bits in self.inputs.items():
            if pin not in CLOCK_PINS and not (pin == "C" and self.type in FLIP_FLOPS):
                yield from ((pin, bit) for bit in bits if isinstance(bit, int))

    def driven(self) -> Iterator[int]:
        return (bit for bits in self.outputs.values() for bit in bits if isinstance(bit, int))


@dataclass
class Netlist:
    ports: dict[str, Any]
    cells: list[Cell]

    @staticmethod
    def read(path: Path) -> "Netlist":
        """Read a file that `write` wrote."""
        return Netlist._parse(_top_module(path))

    @staticmethod
    def read_synthesised(path: Path) -> "Netlist":
        """Read Yosys's output, and name each cell after its block and the signal it drives.

        Synthesis dissolves the borders between blocks' logic, so logic counts towards the block
        of the register, memory or DSP that it feeds.
        """
        module = _top_module(path)
        netlist = Netlist._parse(module)
        netlist._assign_logic_to_blocks()
        signals = defaultdict(list)
        for name, net in module["netnames"].items():
            for index, bit in enumerate(net["bits"] if "$" not in name[:1] else []):
                block, _, signal = name.rpartition(".")
                signals[bit, block].append(f"{signal.partition('$')[0]}_{index}")
        for index, cell in enumerate(netlist.cells):
            known = signals.get((next(cell.driven(), None), cell.block), [cell.type])
            cell.name = re.sub(r"[^\w.]", "_", f"{cell.block}.{min(known)}.{index}").lstrip(".")
        return netlist

    def write(self, path: Path, module: str = "top") -> None:
        cells = {
            cell.name: {
                "type": cell.type,
                "parameters": cell.parameters,
                "attributes": {"src": f"top.{cell.block}".rstrip(".")},
                "port_directions": dict.fromkeys(cell.inputs, "input")
                | dict.fromkeys(cell.outputs, "output"),
                "connections": cell.inputs | cell.outputs,
            }
            for cell in self.cells
        }
        nets = {name: {"bits": port["bits"]} for name, port in self.ports.items()}
        body = {"attributes": {"top": 1}, "ports": self.ports, "cells": cells, "netnames": nets}
        path.write_text(json.dumps({"modules": {module: body}}), encoding="utf-8")

    def of_type(self, *types: str) -> list[Cell]:
        return [cell for cell in self.cells if cell.type in types]

    @cached_property
    def drivers(self) -> dict[int, Cell]:
        return {bit: cell for cell in self.cells for bit in cell.driven()}

    @cached_property
    def loads(self) -> dict[int, list[tuple[Cell, str]]]:
        """The cells and pins on each net, clock pins apart."""
        loads = defaultdict(list)
        for cell in self.cells:
            for pin, bit in cell.data_inputs():
                loads[bit].append((cell, pin))
        return loads

    @staticmethod
    def _parse(module: dict[str, Any]) -> "Netlist":
        def parse(name: str, cell: dict[str, Any]) -> Cell:
            pins: dict[str, dict[str, list[Bit]]] = {"input": {}, "output": {}}
            for pin, bits in cell["connections"].items():
                pins[cell["port_directions"][pin]][pin] = bits
            # Synthesis puts each cell's module in `src`, to which Yosys adds its own files.
            origins = re.findall(r"(?:^|\|)top\.([^|]+)", cell["attributes"].get("src", ""))
            block = max(origins, key=lambda path: path.count("."), default="")
            return Cell(name, cell["type"], cell["parameters"], *pins.values(), block)

        cells = [parse(*item) for item in module["cells"].items()]
        return Netlist(module["ports"], [cell for cell in cells if cell.type != "$scopeinfo"])

    def _assign_logic_to_blocks(self) -> None:
        unassigned = {cell for cell in self.cells if cell.type in LOGIC}
        pending = [cell for cell in self.cells if cell not in unassigned]
        # Breadth first, so that shared logic goes to the nearest of the registers it feeds.
        for cell in pending:
            for _, bit in cell.data_inputs():
                if (driver := self.drivers.get(bit)) in unassigned and driver:
                    unassigned.remove(driver)
                    driver.block = cell.block
                    pending.append(driver)


def _top_module(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text(encoding="utf-8"))["modules"]["top"]
