"""From a configuration to a bitstream that meets timing."""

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
from meds_hw.boards.signoff import sign_off
from meds_hw.boards.synthesis import synthesise, synthesise_core
from meds_hw.boards.toolchain import Toolchain
from meds_hw.boards.top import CORE_MODULE, BoardTop, SynthesisedCore, constraints
from meds_hw.config import CoreConfig
from meds_hw.sim import Design

_log = logging.getLogger(__name__)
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
    mhz, hold_slack_ns = sign_off(netlist, clock_hz, directory)

    _log.info("Timing is met. Assembling the bitstream.")
    features = directory / "top.fasm"
    features.write_text(fasm.complete(features.read_text(), sites))
    tools.assemble(directory)
    return Routed(area, mhz, hold_slack_ns, bitstream)
