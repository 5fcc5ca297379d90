"""Installations of stand-in tools, laid out like openXC7's, for a die of a few tiles."""

import json
import os
import shlex
import sys
from pathlib import Path

import pytest

from meds_hw.boards.netlist import DSP, RAM, Cell, Netlist
from meds_hw.boards.nextpnr import CHIPDB_VARIABLE
from meds_hw.boards.toolchain import DATABASE_VARIABLE
from tests.boards import openxc7

DATABASE = "share/nextpnr/external/prjxray-db"
TILES = {
    "BRAM_L_X38Y105": ("BRAM_L", 94, {"RAMB18_X1Y42": "FIFO18E1", "RAMB18_X1Y43": "RAMB18E1"}),
    "DSP_R_X35Y105": ("DSP_R", 88, {"DSP48_X1Y42": "DSP48E1", "DSP48_X1Y43": "DSP48E1"}),
    "CLBLM_R_X11Y105": ("CLBLM_R", 33, {"SLICE_X14Y105": "SLICEM", "SLICE_X15Y105": "SLICEL"}),
}
BITSTREAM = b"header e\0\0\0\4data"
ASSEMBLERS = {"fasm2frames": "", "xc7frames2bit": r"printf 'header e\0\0\0\4data' > $8"}


def small_netlist():
    """Cells for both halves of the die's one RAM tile, a DSP, a LUT and a carry chain."""
    ties = {"INMODE": ["0"] * 5, "ALUMODE": ["0"] * 4, "OPMODE": ["0"] * 7}
    cells = [
        Cell("ram0", RAM, {}, {"DIADI": [5]}, {"DOADO": [2]}, ""),
        Cell("ram1", RAM, {}, {"DIADI": [2]}, {"DOADO": [3]}, ""),
        Cell("dsp", DSP, {"USE_DPORT": "FALSE"}, {"A": [3], **ties}, {"P": [4]}, ""),
        Cell("lut", "LUT1", {}, {"A1": [4]}, {"O6": [6]}, ""),
        Cell("carry", "CARRY4", {}, {"S": [6]}, {"O": [5]}, ""),
    ]
    return Netlist({}, cells)


class Install:
    def __init__(self, root):
        self.root, self.bin = root, root / "bin"
        self.bin.mkdir(parents=True)
        self.tilegrid = root / DATABASE / "artix7/xc7a100t/tilegrid.json"
        for file in (self.tilegrid, root / DATABASE / "artix7/xc7a100tcsg324-1/part.yaml"):
            file.parent.mkdir(parents=True)
            file.touch()
        grid = {
            name: {"type": kind, "grid_x": x, "grid_y": 98, "sites": sites}
            for name, (kind, x, sites) in TILES.items()
        }
        self.tilegrid.write_text(json.dumps(grid))

    def script(self, name, text):
        (self.bin / name).write_text(f"#!/bin/sh\n{text}\n")
        (self.bin / name).chmod(0o755)

    def nextpnr(self, name, build, **profile):
        home = self.root / "profile.json"
        home.write_text(
            json.dumps(openxc7.BUILDS[build] | profile | {"tilegrid": str(self.tilegrid)})
        )
        command = [sys.executable, "-I", "-S", "-u", openxc7.__file__, str(home)]
        self.script(name, f'exec {shlex.join(command)} "$@"')

    @property
    def runs(self):
        """The seed, process and `-o` options of each time that nextpnr got a design."""
        return [json.loads(line) for line in (self.root / "profile.runs").read_text().splitlines()]


@pytest.fixture
def install(tmp_path, monkeypatch):
    """A function that adds an installation to the end of a PATH that holds nothing else."""
    if sys.platform == "win32":
        pytest.skip("the stand-ins are shell scripts")
    for variable in (DATABASE_VARIABLE, CHIPDB_VARIABLE):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    made = []

    def install(build="later", name="nextpnr-xilinx", tools=ASSEMBLERS, **profile):
        made.append(new := Install(Path(tmp_path, f"tools {len(made)}")))
        new.nextpnr(name, build, **profile)
        for tool, text in tools.items():
            new.script(tool, text)
        monkeypatch.setenv("PATH", os.pathsep.join(str(each.bin) for each in made))
        return new

    return install
