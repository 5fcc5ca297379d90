"""Running nextpnr, which never gives up by itself, only for as long as it gets somewhere."""

import math
import re
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from meds_hw.tools import ToolError

PLACER_STEPS = 5000
"""The static placer needs about 500 for the largest core."""
ROUTER_PASSES = 200
"""How many passes in a row may end with no fewer contested wires than the best before them."""
PATIENCE_SECONDS = 30 * 60
"""How long progress may take at least. A run that has lasted longer is given as long again."""

_POLL_SECONDS = 0.25
_LOG_LINES = 20


class Unroutable(ToolError):
    """nextpnr stalled or failed on this placement, so another seed may do better."""


class Progress:
    """Follows nextpnr's log, and raises `Unroutable` once the run is no longer worth its time."""

    def __init__(self) -> None:
        self.placer_steps = 0
        self._fewest: float | None = None  # Contested wires, once the router has started.
        self._passes_in_vain = 0
        self._seconds = self._latest_progress = 0.0

    def read(self, line: str) -> None:
        if "Running router2" in line:  # Fixing hold starts it again.
            self._improve(math.inf)
        elif self._fewest is None:
            self._latest_progress = self._seconds
            self.placer_steps += bool(re.search(r"\biter=\d+ steplen=", line))
            if self.placer_steps > PLACER_STEPS:
                raise Unroutable(f"the placer had not settled after {PLACER_STEPS:,} steps")
        elif match := re.search(r"\biter=\d+ wires=\d+ overused=(\d+)", line):
            self._passes_in_vain += 1
            if int(match[1]) < self._fewest:
                self._improve(int(match[1]))
            if self._passes_in_vain >= ROUTER_PASSES:
                raise Unroutable(
                    f"the router got no further than {self._fewest:,} contested wires"
                    f" in {ROUTER_PASSES} passes"
                )

    def wait(self, seconds: float) -> None:
        self._seconds += seconds
        waited = self._seconds - self._latest_progress
        if waited > max(PATIENCE_SECONDS, self._latest_progress):
            stage = "placer" if self._fewest is None else "router"
            raise Unroutable(f"the {stage} made no progress for {waited / 60:.0f} minutes")

    def _improve(self, fewest: float) -> None:
        self._fewest, self._passes_in_vain, self._latest_progress = fewest, 0, self._seconds


def run_watched(command: Sequence[str | Path], log: Path) -> None:
    """Run nextpnr in the directory of `log`, which gets all that it prints.

    Time is counted in polls, so a laptop that sleeps loses nothing. However this ends, so does
    nextpnr.
    """
    progress, unfinished = Progress(), ""
    with (
        log.open("wb") as sink,
        log.open(encoding="utf-8", errors="replace") as source,
        subprocess.Popen(
            command, cwd=log.parent, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink
        ) as process,
    ):
        try:
            while process.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
                *lines, unfinished = (unfinished + source.read()).split("\n")
                for line in lines:
                    progress.read(line)
                progress.wait(_POLL_SECONDS)
        finally:
            process.kill()
    if process.returncode:
        # What goes wrong before the placer's first step would go wrong with any seed.
        kind = Unroutable if progress.placer_steps else ToolError
        raise kind(f"nextpnr failed with exit status {process.returncode}:\n{tail(log)}")


def tail(log: Path) -> str:
    return "\n".join(log.read_text(encoding="utf-8", errors="replace").splitlines()[-_LOG_LINES:])
