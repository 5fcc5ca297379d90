"""The tools from a netlist to a running board: finding them, and running those after nextpnr."""

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from meds_hw.boards.board import Board
from meds_hw.boards.nextpnr import INSTALL, Nextpnr
from meds_hw.tools import ToolError, run_tool

DATABASE_VARIABLE = "PRJXRAY_DB_DIR"
_LOADER_COMMANDS = {
    "darwin": "`brew install openfpgaloader`",
    "win32": "`pacman -S mingw-w64-ucrt-x86_64-openFPGALoader` in MSYS2",
}


def _find(name: str, advice: str, beside: Path | None = None) -> Path:
    if path := (beside and shutil.which(name, path=beside.parent)) or shutil.which(name):
        return Path(path).absolute()
    raise ToolError(f"{name} is not on the PATH. {advice}")


def find_loader() -> Path:
    command = _LOADER_COMMANDS.get(sys.platform, "`sudo apt install openfpgaloader` or the like")
    return _find("openFPGALoader", f"Install it with {command}.")


def find_assemblers(nextpnr: Nextpnr) -> tuple[Path, Path]:
    """`fasm2frames` and `xc7frames2bit`: if possible, those that came with nextpnr."""
    return _find("fasm2frames", INSTALL, nextpnr.path), _find(
        "xc7frames2bit", INSTALL, nextpnr.path
    )


def find_database(board: Board, nextpnr: Nextpnr) -> Path:
    """X-Ray's, for Artix-7."""
    bundled = nextpnr.root / "share/nextpnr/external/prjxray-db"
    database = Path(os.environ.get(DATABASE_VARIABLE) or bundled).absolute() / "artix7"
    for file in (_tilegrid(database, board), _part_file(database, board)):
        if not file.is_file():
            raise ToolError(
                f"{file} is missing. Set {DATABASE_VARIABLE} to Project X-Ray's database,"
                " the directory that holds artix7."
            )
    return database


def _tilegrid(database: Path, board: Board) -> Path:
    return database / board.device.die / "tilegrid.json"


def _part_file(database: Path, board: Board) -> Path:
    return database / board.part / "part.yaml"


def program(board: Board, bitstream: Path) -> None:
    """Load the FPGA's configuration memory, which lasts until the power goes."""
    run_tool("openFPGALoader", [find_loader(), "-b", board.loader, bitstream.absolute()])


@dataclass(frozen=True)
class Toolchain:
    board: Board
    nextpnr: Nextpnr
    fasm2frames: Path
    frames2bit: Path
    database: Path

    @staticmethod
    def find(board: Board, chipdb: Path | None = None) -> "Toolchain":
        """Raises `ToolError` for the first thing that is missing."""
        nextpnr = Nextpnr.find(board, chipdb)
        return Toolchain(board, nextpnr, *find_assemblers(nextpnr), find_database(board, nextpnr))

    @property
    def tilegrid(self) -> Path:
        return _tilegrid(self.database, self.board)

    def assemble(self, features: str) -> bytes:
        """The whole bitstream for a design's FASM. No part of it stays on the disk."""
        part, part_file = self.board.part, _part_file(self.database, self.board)
        frames = [self.fasm2frames, "--db-root", self.database, "--part", part]
        frames += ["top.fasm", "top.frames"]
        bits = [self.frames2bit, "--part_file", part_file, "--part_name", part]
        bits += ["--frm_file", "top.frames", "--output_file", "assembled"]
        # On Windows, fasm2frames comes without a Python, and asks this variable for one.
        environment = {"OPENXC7_PYTHON": sys.executable, **os.environ}
        with TemporaryDirectory(prefix="meds-hw-") as scratch:
            directory = Path(scratch)
            (directory / "top.fasm").write_text(features, encoding="utf-8")
            (directory / "assembled").touch()
            run_tool("fasm2frames", frames, directory, environment=environment)
            run_tool("xc7frames2bit", bits, directory)
            bitstream = (directory / "assembled").read_bytes()
        if not _is_whole(bitstream):
            raise ToolError(
                f"xc7frames2bit did not write a whole bitstream; is {directory.parent} full?"
            )
        return bitstream


def _is_whole(bitstream: bytes) -> bool:
    """xc7frames2bit reports success even if it could not write.

    Its last act is to put the length of the data at the end of the header, after an `e`.
    """
    return any(
        bitstream[start - 5 : start] == b"e" + (len(bitstream) - start).to_bytes(4, "big")
        for start in range(5, min(len(bitstream), 1024))
    )
