"""The folder that a board's design is built in."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from meds_hw.boards import nextpnr
from meds_hw.boards.timing import signoff
from meds_hw.outputs import OutputFolder

BITSTREAM = "top.bit"
WORKING_FILES = ("top.xdc", *nextpnr.FILES, signoff.REPORT)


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
