"""The folder that a board's design is built in."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from meds_hw.boards import nextpnr
from meds_hw.outputs import OutputFolder
from meds_hw.outputs.folder import RECORD

BITSTREAM = "top.bit"
WORKING_FILES = ("top.xdc", *nextpnr.FILES, "timing.txt")

_SIGNATURES = {
    "top.v": "module top(button, rx, tx, led0, led1, led2, led3, oscillator);",
    "top.xdc": "\ncreate_clock -period 10.000 [get_ports oscillator]\n",
    "build.tcl": "# Run in this directory: vivado -mode batch -source build.tcl\n",
}


def build_folder(directory: Path, force: bool = False) -> OutputFolder:
    """Version 0.1.0 left no record of its files, so its folders are known by what is in them."""
    unrecorded = not (directory / RECORD).exists()
    routed_in = (directory / "top.sites").is_file()

    def recognise(path: Path) -> bool:
        if path.name in _SIGNATURES:
            text = path.read_text(encoding="utf-8", errors="replace")
            return unrecorded and _SIGNATURES[path.name] in text
        return unrecorded and routed_in

    return OutputFolder(directory, force=force, recognise=recognise)


@contextmanager
def exclusively(folder: OutputFolder) -> Iterator[None]:
    """Keep other builds out, since one could assemble what the other had routed, untimed."""
    folder.check([BITSTREAM, *WORKING_FILES])
    try:
        lock = FileLock(folder.path / ".meds-hw.lock").acquire(blocking=False)
    except Timeout:
        raise ValueError(
            f"another build is running in {folder.path}; choose another folder with -o"
        ) from None
    with lock:
        yield
