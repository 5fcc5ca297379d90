"""openXC7's tools and openFPGALoader: finding them, and their command lines."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from meds_hw.boards.board import Board
from meds_hw.tools import ToolError, run_tool

DATABASE_VARIABLE = "PRJXRAY_DB_DIR"
_OPENXC7 = (
    "Install openXC7 (https://github.com/openXC7) from a release tarball, apio or Nix, and put its"
    " bin directory on the PATH. With --sources-only, build needs no tools."
)
_LOADER = "Install it from your distribution: for instance, `apt install openfpgaloader`."

# Under Nix the second name is a wrapper with another command line, so the first goes first.
_NEXTPNR = ("nextpnr-himbaechel", "nextpnr-xilinx")

_PIN_SCRIPT = """\
for line in open("top.sites"):
    cell, bel = line.split()
    ctx.cells[cell].setAttr("BEL", bel)
"""


def _find(advice: str, *names: str) -> Path:
    for name in names:
        if path := shutil.which(name):
            return Path(path).absolute()
    raise ToolError(f"{names[-1]} is not on the PATH. {advice}")


def find_loader() -> Path:
    return _find(_LOADER, "openFPGALoader")


def program(board: Board, bitstream: Path) -> None:
    """Load the FPGA's configuration memory, which lasts until the power goes."""
    run_tool("openFPGALoader", [find_loader(), "-b", board.loader, bitstream.absolute()])


@dataclass(frozen=True)
class Toolchain:
    board: Board
    nextpnr: list[str | Path]
    """Its command line, as far as it names the device."""
    features: str
    """The text of its help, which tells how it was built."""
    fasm2frames: Path
    frames2bit: Path
    database: Path
    """X-Ray's, for Artix-7."""

    @staticmethod
    def find(board: Board, chipdb: Path | None = None) -> "Toolchain":
        """Raises `ToolError` for the first thing that is missing."""
        nextpnr = _find(_OPENXC7, *_NEXTPNR)
        assemblers = _find(_OPENXC7, "fasm2frames"), _find(_OPENXC7, "xc7frames2bit")
        features = run_tool(nextpnr.name, [nextpnr, "--help"])
        if "--device" not in features:
            raise ToolError(f"{nextpnr} is older than openXC7's nextpnr 1.0. {_OPENXC7}")
        command = [nextpnr, "--device", board.part]
        command += ["--chipdb", chipdb.absolute()] if chipdb else []
        try:
            features += run_tool(nextpnr.name, [*command, "-o", "help"])
            run_tool(nextpnr.name, command)
        except ToolError as error:
            raise ToolError(f"{error}\nName its database for {board.part} with --chipdb.") from None
        if "--pre-place" not in features and "preplaced" not in features:
            raise ToolError(f"{nextpnr} has no way to pin cells to sites. {_OPENXC7}")

        bundled = nextpnr.resolve().parents[1] / "share/nextpnr/external/prjxray-db"
        database = Path(os.environ.get(DATABASE_VARIABLE) or bundled).absolute() / "artix7"
        tools = Toolchain(board, command, features, *assemblers, database)
        for file in (tools.tilegrid, tools._part_file):
            if not file.is_file():
                raise ToolError(
                    f"{file} is missing. Set {DATABASE_VARIABLE} to Project X-Ray's database,"
                    " the directory that holds artix7."
                )
        return tools

    @property
    def tilegrid(self) -> Path:
        return self.database / self.board.device.die / "tilegrid.json"

    @property
    def _part_file(self) -> Path:
        return self.database / self.board.part / "part.yaml"

    def place_and_route(self, directory: Path, seed: int) -> None:
        """From top.json, top.xdc and top.sites to top.fasm, top.sdf and two JSON files."""
        command = [*self.nextpnr, "--json", "top.json", "-o", "xdc=top.xdc", "-o", "fasm=top.fasm"]
        command += ["--placer", "static", "--router", "router2", "--seed", str(seed)]
        command += ["--sdf", "top.sdf", "--report", "report.json", "--timing-allow-fail"]
        command += ["--write", "routed.json", "--quiet", "--log", "nextpnr.log"]
        # openXC7's release tarballs are built without Python, and have an option instead.
        if "--pre-place" in self.features:
            (directory / "pin.py").write_text(_PIN_SCRIPT)
            command += ["--pre-place", "pin.py"]
        else:
            command += ["-o", "preplaced=top.sites"]
        if "hold-fix" in self.features:
            command += ["-o", "hold-fix"]
        run_tool("nextpnr", command, directory)

    def assemble(self, directory: Path) -> None:
        """From top.fasm to top.bit."""
        part = self.board.part
        frames = [self.fasm2frames, "--db-root", self.database, "--part", part]
        run_tool("fasm2frames", [*frames, "top.fasm", "top.frames"], directory)
        bits = [self.frames2bit, "--part_file", self._part_file, "--part_name", part]
        files = ["--frm_file", "top.frames", "--output_file", "top.bit"]
        run_tool("xc7frames2bit", [*bits, *files], directory)
