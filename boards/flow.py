"""From a configuration to a bitstream that meets timing."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from amaranth.back import verilog

from meds_hw.boards import fasm
from meds_hw.boards.anchors import anchors, read_logic_tiles
from meds_hw.boards.area import Area
from meds_hw.boards.board import Board
from meds_hw.boards.floorplan import floorplan, read_sites
from meds_hw.boards.netlist import Netlist
from meds_hw.boards.rework import for_placement
from meds_hw.boards.rules import check_rules
from meds_hw.boards.synthesis import synthesise, synthesise_core
from meds_hw.boards.timing import TimedPath, Timing
from meds_hw.boards.toolchain import Toolchain
from meds_hw.boards.top import CORE_MODULE, BoardTop, SynthesisedCore, constraints
from meds_hw.config import CoreConfig
from meds_hw.sim import Design

_log = logging.getLogger(__name__)
_REPORTED_PATHS = 100
_ROUTER = {"router2/estimateWeight": "1.5"}
"""A greedier search than the default, which is slow on a design of this size."""

_VIVADO = """\
# Run in this directory: vivado -mode batch -source build.tcl
read_verilog top.v
read_xdc top.xdc
synth_design -top top -part {part}
set_property CFGBVS VCCO [current_design]
set_property CONFIG_VOLTAGE 3.3 [current_design]
opt_design
place_design
route_design
report_utilization -file utilisation.txt
report_timing_summary -file timing.txt
foreach kind {{-setup -hold}} {{
    if {{[get_property SLACK [get_timing_paths $kind]] < 0}} {{
        error "timing failed: see timing.txt"
    }}
}}
write_bitstream -force top.bit
"""


class TimingFailure(RuntimeError):
    """The design was routed, but would not work at its clock."""


class Routed(NamedTuple):
    area: Area
    mhz: float
    """The highest clock that all paths allow."""
    hold_slack_ns: float
    bitstream: Path


@dataclass(frozen=True)
class Target:
    board: Board
    config: CoreConfig
    clock_hz: int
    baud: int

    def top(self, core: Any = None) -> BoardTop:
        return BoardTop(self.board, self.config, self.clock_hz, self.baud, core)


def write_sources(target: Target, directory: Path) -> list[Path]:
    """Verilog, constraints and a script, for Vivado."""
    files = {
        "top.v": verilog.convert(target.top(), emit_src=False),
        "top.xdc": constraints(target.board),
        "build.tcl": _VIVADO.format(part=target.board.part),
    }
    directory.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (directory / name).write_text(text, encoding="utf-8")
    return [directory / name for name in files]


def synthesise_board(target: Target) -> Netlist:
    """The core's own netlist, as `synth` counts it and the tests simulate it, inside the top."""
    shell = Design.from_component(target.top(SynthesisedCore(target.config)))
    core = synthesise_core(target.config)
    files = {**shell.files, "core.json": Netlist(core.ports, []).to_json(CORE_MODULE)}
    read = f"read_json core.json\nblackbox {CORE_MODULE}\n{shell.read}"
    return for_placement(synthesise(Design(files, read), pads=True).inlined(CORE_MODULE, core))


def build(target: Target, tools: Toolchain, directory: Path, seed: int) -> Routed:
    directory.mkdir(parents=True, exist_ok=True)
    return implement(synthesise_board(target), target.clock_hz, tools, directory, seed)


def implement(
    netlist: Netlist, clock_hz: int, tools: Toolchain, directory: Path, seed: int
) -> Routed:
    """Check, place, route, time and assemble. Only a build that passes leaves a bitstream."""
    bitstream, device = directory / "top.bit", tools.board.device
    area = Area.of(netlist.cells)
    if excess := area.exceeds(Area(*device.capacity)):
        raise ValueError(f"the design does not fit the {device.name}: {', '.join(excess)}")
    check_rules(netlist)

    _log.info("Placing and routing, which takes minutes. Follow %s.", directory / "nextpnr.log")
    bitstream.unlink(missing_ok=True)
    sites = floorplan(netlist, read_sites(tools.tilegrid), seed)
    (directory / "top.json").write_text(netlist.to_json(settings=_ROUTER), encoding="utf-8")
    (directory / "top.xdc").write_text(constraints(tools.board))
    pinned = sites | anchors(netlist, read_logic_tiles(tools.tilegrid), sites)
    lines = (f"{cell.name}\t{site.bel}\n" for cell, site in pinned.items())
    (directory / "top.sites").write_text("".join(lines))
    tools.place_and_route(directory, seed)
    mhz, hold_slack_ns = _check_timing(netlist, clock_hz, directory)

    _log.info("Timing is met. Assembling the bitstream.")
    features = directory / "top.fasm"
    features.write_text(fasm.complete(features.read_text(), sites))
    tools.assemble(directory)
    return Routed(area, mhz, hold_slack_ns, bitstream)


def _check_timing(netlist: Netlist, clock_hz: int, directory: Path) -> tuple[float, float]:
    """The lower of nextpnr's frequency and that with the DSPs, and the worst hold slack."""
    clocks = json.loads((directory / "report.json").read_text())["fmax"].values()
    if [round(clock["constraint"] * 1e6 / clock_hz, 2) for clock in clocks] != [1]:
        raise RuntimeError(f"nextpnr did not time one clock of {clock_hz / 1e6:g} MHz")
    timing = Timing.read(directory / "top.sdf", directory / "routed.json", netlist)
    setup, hold = timing.dsp_setup_paths(), timing.hold_paths()
    report = directory / "timing.txt"
    report.write_text(_listing("Period at a DSP", setup) + _listing("Hold slack", hold))

    mhz = min([clock["achieved"] for clock in clocks] + [1e6 / path.time for path in setup[:1]])
    if mhz * 1e6 < clock_hz:
        raise TimingFailure(
            f"setup timing fails: the design runs at {mhz:.1f} MHz, not {clock_hz / 1e6:g}."
            f" The slowest paths are in {directory / 'nextpnr.log'} and {report}."
            f" Try another --seed, or --clock-mhz {mhz * 0.95 // 5 * 5:g}."
        )
    if hold[0].time < 0:
        raise TimingFailure(
            f"hold timing fails by {-hold[0].time / 1000:.3f} ns {hold[0]}; see {report}."
            " No clock cures that: try another --seed."
        )
    return mhz, hold[0].time / 1000


def _listing(title: str, paths: list[TimedPath]) -> str:
    return "".join(
        f"{title}: {path.time / 1000:.3f} ns\n"
        + "".join(f"    {cell}/{pin}\n" for cell, pin in path.pins)
        for path in paths[:_REPORTED_PATHS]
    )
