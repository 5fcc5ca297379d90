"""A flat netlist of Xilinx cells, in Yosys's JSON format."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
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
LOGIC = LUTS | {"CARRY4"}
CLOCK_PINS = frozenset({"CLK", "CK", "WCLK", "CLKARDCLK", "CLKBWRCLK"})


@dataclass(eq=False)
class Cell:
    name: str
    type: str
    parameters: dict[str, str]
    inputs: dict[str, list[Bit]]
    outputs: dict[str, list[Bit]]
    block: str
    """The path of the submodule that the cell came from, such as `gate.results`."""

    def number(self, parameter: str) -> int:
        return int(self.parameters.get(parameter, "0"), 2)

    def data_inputs(self) -> Iterator[tuple[str, int]]:
        """The pin and net of each input that is neither a constant nor a clock."""
        for pin, bits in self.inputs.items():
            if pin not in CLOCK_PINS and not (pin == "C" and self.type in FLIP_FLOPS):
                yield from ((pin, bit) for bit in bits if isinstance(bit, int))

    def rewired(self, new: Callable[[Bit], Bit], parent: str = "") -> "Cell":
        """A copy on other nets, inside the block `parent`."""
        inputs, outputs = (
            {pin: [new(bit) for bit in bits] for pin, bits in pins.items()}
            for pins in (self.inputs, self.outputs)
        )
        name, block = (f"{parent}.{path}".strip(".") for path in (self.name, self.block))
        return Cell(name, self.type, self.parameters, inputs, outputs, block)

    def driven(self) -> Iterator[int]:
        return (bit for bits in self.outputs.values() for bit in bits if isinstance(bit, int))


@dataclass
class Netlist:
    ports: dict[str, Any]
    cells: list[Cell]

    @staticmethod
    def read(path: Path) -> "Netlist":
        """Read Yosys's output, and name each cell after its block and the signal it drives.

        Synthesis dissolves the borders between blocks' logic, so logic counts towards the block
        of the register, memory or DSP that it feeds.
        """
        module = json.loads(path.read_text(encoding="utf-8"))["modules"]["top"]
        cells = [_parse(*item) for item in module["cells"].items()]
        netlist = Netlist(module["ports"], [cell for cell in cells if cell.type != "$scopeinfo"])
        netlist._adopt_logic()
        signals = defaultdict(list)
        for name, net in module["netnames"].items():
            for index, bit in enumerate([] if net["hide_name"] else net["bits"]):
                block, _, signal = _plain(name).rpartition(".")
                signals[bit, block].append(f"{signal}_{index}")
        for index, cell in enumerate(netlist.cells):
            known = signals.get((next(cell.driven(), None), cell.block), [cell.type])
            cell.name = re.sub(r"[^\w.]", "_", f"{cell.block}.{min(known)}.{index}").lstrip(".")
        return netlist

    def to_json(self, module: str = "top", settings: Mapping[str, str] = {}) -> str:
        """`settings` are nextpnr's, for those that have no option on its command line."""
        cells = {
            cell.name: {
                "type": cell.type,
                "parameters": cell.parameters,
                "port_directions": dict.fromkeys(cell.inputs, "input")
                | dict.fromkeys(cell.outputs, "output"),
                "connections": cell.inputs | cell.outputs,
            }
            for cell in self.cells
        }
        nets = {name: {"bits": port["bits"]} for name, port in self.ports.items()}
        body = {"attributes": {"top": 1}, "ports": self.ports, "cells": cells, "netnames": nets}
        return json.dumps({"modules": {module: body | {"settings": dict(settings)}}})

    def inlined(self, module: str, inner: "Netlist") -> "Netlist":
        """This netlist with its one instance of `module` replaced by the cells of `inner`."""
        (instance,) = self.of_type(module)
        offset = self.unused_net

        def joined(outer: dict[str, list[Bit]]) -> list[tuple[Bit, Bit]]:
            pairs = (zip(inner.ports[port]["bits"], outer[port], strict=True) for port in outer)
            return [pair for port in pairs for pair in port]

        entering = dict(joined(instance.inputs))

        def moved(bit: Bit) -> Bit:
            return entering.get(bit, bit + offset if isinstance(bit, int) else bit)

        leaving = {outside: moved(inside) for inside, outside in joined(instance.outputs)}
        outer = [cell for cell in self.cells if cell is not instance]
        cells = [cell.rewired(lambda bit: leaving.get(bit, bit)) for cell in outer]
        return Netlist(self.ports, cells + [cell.rewired(moved, "core") for cell in inner.cells])

    def of_type(self, *types: str) -> list[Cell]:
        return [cell for cell in self.cells if cell.type in types]

    def driver(self, bit: Bit) -> Cell | None:
        return self.drivers.get(bit) if isinstance(bit, int) else None

    @property
    def unused_net(self) -> int:
        """A number from which on none is in use."""
        inputs = (bit for port in self.ports.values() for bit in port["bits"])
        return 1 + max(bit for bit in (*self.drivers, *inputs) if isinstance(bit, int))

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

    def _adopt_logic(self) -> None:
        orphans = {cell for cell in self.cells if cell.type in LOGIC}
        parents = [cell for cell in self.cells if cell not in orphans]
        # Breadth first, so that shared logic goes to the nearest of the registers it feeds.
        for cell in parents:
            for _, bit in cell.data_inputs():
                if (driver := self.drivers.get(bit)) and driver in orphans:
                    orphans.remove(driver)
                    driver.block = cell.block
                    parents.append(driver)


def _plain(path: str) -> str:
    """Without the numbers by which Amaranth tells equal names apart."""
    return re.sub(r"\$\d+", "", path)


def _parse(name: str, cell: dict[str, Any]) -> Cell:
    pins: dict[str, dict[str, list[Bit]]] = {"input": {}, "output": {}}
    for pin, bits in cell["connections"].items():
        pins[cell["port_directions"][pin]][pin] = bits
    # Synthesis puts each cell's module in `src`, to which Yosys adds its own files. The cells of
    # a memory lose that, but are named as in `block.memory.0.3`.
    origins = re.findall(r"(?:^|\|)top\.([^|]+)", cell["attributes"].get("src", ""))
    origins += re.findall(r"^([^$].*?)\.[^.]+\.\d+\.\d+", name)
    block = _plain(max(origins, key=lambda path: path.count("."), default=""))
    return Cell(name, cell["type"], cell["parameters"], pins["input"], pins["output"], block)
