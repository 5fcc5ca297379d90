"""The timing that nextpnr leaves out: setup at the DSPs, and hold slack everywhere.

nextpnr does not time a path that starts or ends at a DSP, but its SDF file has the delay of every
net and of all other cells. This adds the DSPs' own figures. The file gives routed delays, except
into a LUT whose inputs the router swapped, where it has the placer's estimate.
All times are in picoseconds.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from pathlib import Path
from typing import NamedTuple

from meds_hw.boards.netlist import CLOCK_PINS, DSP, LUTS, RAM, Cell, Netlist

Pin = tuple[str, str]
"""A cell's name and one of its pins."""

_CLOCKS = CLOCK_PINS | {"CK"}
_DELAY = r"\((\S+?):\S+?:(\S+?)\)"
_SDF = re.compile(
    rf"\(INSTANCE (?P<cell>\S*)\)"
    rf"|\((?P<kind>INTERCONNECT|IOPATH|SETUPHOLD) (?:\(posedge )?(?P<a>[^\s(]+?)\)?"
    rf" (?:\(posedge )?(?P<b>\S+?)\)? {_DELAY} {_DELAY}"
)


class Delay(NamedTuple):
    least: float
    most: float


class Check(NamedTuple):
    clock: str
    setup: float
    hold: float


class TimedPath(NamedTuple):
    time: float
    """For setup, the shortest clock period that it allows. For hold, its slack."""
    pins: list[Pin]

    def __str__(self) -> str:
        return f"from {'/'.join(self.pins[0])} to {'/'.join(self.pins[-1])}"


@dataclass
class Timing:
    arcs: dict[Pin, dict[Pin, Delay]] = field(default_factory=lambda: defaultdict(dict))
    """For each pin, the delay from each pin that leads to it."""
    checks: dict[Pin, Check] = field(default_factory=dict)
    dsps: set[str] = field(default_factory=set)

    @staticmethod
    def read(sdf: Path, routed: Path, netlist: Netlist) -> "Timing":
        """`sdf` and the JSON file `routed` are what nextpnr made of `netlist`."""
        ignored = _ignored_inputs(routed)
        dsps = {dsp.name: dsp for dsp in netlist.of_type(DSP)}
        read_first = {
            ram.name
            for ram in netlist.of_type(RAM)
            if all(ram.parameters[f"WRITE_MODE_{port}"] == "READ_FIRST" for port in "AB")
        }
        timing, cell = Timing(dsps=set(dsps)), ""
        for match in _SDF.finditer(sdf.read_text(encoding="utf-8").replace("\\", "")):
            name, kind, a, b, *times = match.groups()
            if kind is None:
                cell = name
                continue
            least, most, _, hold = map(float, times)
            if kind == "INTERCONNECT":
                timing.arcs[_pin(b)][_pin(a)] = Delay(least, most)
            elif kind == "IOPATH" and cell not in dsps and (cell, a) not in ignored:
                timing.arcs[cell, b][cell, a] = Delay(least, most)
            elif kind == "SETUPHOLD":
                is_data = cell in read_first and a.startswith("DI")
                timing.checks[cell, a] = Check(b, most, _READ_FIRST_HOLD if is_data else hold)
        pins = {*timing.arcs, *(pin for sources in timing.arcs.values() for pin in sources)}
        for cell, pin in sorted(pins):
            if cell in dsps and re.fullmatch(r"P\d+", pin):
                timing.arcs[cell, pin][cell, "CLK"] = _dsp_output(dsps[cell])
            elif cell in dsps and pin != "CLK":
                timing.checks[cell, pin] = _dsp_input(dsps[cell], pin.rstrip("0123456789"))
        return timing

    def dsp_setup_paths(self) -> list[TimedPath]:
        """The longest paths into and out of the DSPs, worst first."""
        longest = max, lambda delay: delay.most, lambda check: check.setup
        into = [path for path in self._paths(*longest) if path.pins[-1][0] in self.dsps]
        out = [p for p in self._paths(*longest, self.dsps) if p.pins[-1][0] not in self.dsps]
        return sorted(into + out, reverse=True)

    def hold_paths(self) -> list[TimedPath]:
        """The shortest path to each register's input, worst first."""
        return sorted(self._paths(min, lambda delay: delay.least, lambda check: -check.hold))

    def _paths(
        self,
        worst: Callable[[Iterable[tuple[float, Pin]]], tuple[float, Pin]],
        corner: Callable[[Delay], float],
        margin: Callable[[Check], float],
        starts: Container[str] | None = None,
    ) -> list[TimedPath]:
        clocks: dict[Pin, float] = {}
        arrival: dict[Pin, float] = {}
        previous: dict[Pin, Pin] = {}
        for pin in TopologicalSorter(self.arcs).static_order():
            sources = self.arcs.get(pin, {})
            if pin[1] in _CLOCKS and sources:
                clocks[pin] = max(map(corner, sources.values()))
                if starts is None or pin[0] in starts:
                    arrival[pin] = clocks[pin]
            elif timed := [(arrival[s] + corner(d), s) for s, d in sources.items() if s in arrival]:
                arrival[pin], previous[pin] = worst(timed)

        paths = []
        for pin, check in self.checks.items():
            if pin in arrival and (clock := (pin[0], check.clock)) in clocks:
                pins = [pin]
                while pins[-1] in previous:
                    pins.append(previous[pins[-1]])
                paths.append(TimedPath(arrival[pin] + margin(check) - clocks[clock], pins[::-1]))
        return paths


def _ignored_inputs(routed: Path) -> set[Pin]:
    """Two functions in one LUT get each other's inputs, which makes false paths and loops."""
    (module,) = json.loads(routed.read_text(encoding="utf-8"))["modules"].values()
    return {
        (name, f"A{index}")
        for name, cell in module["cells"].items()
        if cell["attributes"].get("X_ORIG_TYPE") in LUTS
        for index in range(1, 7)
        if not cell["attributes"].get(f"X_ORIG_PORT_A{index}", "").strip()
    }


def _pin(path: str) -> Pin:
    cell, _, pin = path.rpartition("/")
    return cell, pin


# The figures below are the slow corner's, from Project X-Ray's timing database.

_READ_FIRST_HOLD = 405
"""Of a block RAM's data inputs. Some builds of nextpnr use the other modes' 667 for this too."""


def _dsp_output(dsp: Cell) -> Delay:
    return Delay(120, 434 if dsp.number("PREG") else 2305 if dsp.number("MREG") else 5470)


def _dsp_input(dsp: Cell, bus: str) -> Check:
    """The figures for the first register that an input meets."""
    pre_adder = dsp.parameters["USE_DPORT"].strip() == "TRUE"
    summed = [("ADREG", 1756, -51), ("MREG", 3288, -249), ("PREG", 5081, -994)]
    multiplied = [("MREG", 1928, -214), ("PREG", 3722, -959)]
    registers = {
        "A": [("AREG", 362, 139), *(summed if pre_adder else multiplied)],
        "B": [("BREG", 450, 178), *multiplied],
        "C": [("CREG", 233, 210), ("PREG", 1701, -355)],
        "D": [("DREG", 413, 265), *summed],
    }.get(bus, [])
    for register, setup, hold in registers:
        if dsp.number(register):
            return Check("CLK", setup, hold)
    return Check("CLK", 700 if bus.startswith(("CE", "RST")) else 2209, 0)
