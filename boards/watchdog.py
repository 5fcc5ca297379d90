"""Running nextpnr, which never gives up by itself, only for as long as it gets somewhere."""

import math
import re
import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread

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

    However this ends, so does nextpnr: if this process is killed, by the broken pipe.
    """
    progress = Progress()
    with (
        log.open("w", encoding="utf-8", buffering=1) as sink,
        subprocess.Popen(
            command,
            cwd=log.parent,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        try:
            for line, seconds in _timed(process.stdout or ()):
                sink.write(line)
                progress.wait(seconds)
                if line:
                    progress.read(line)
            process.wait()
        finally:
            process.kill()
    if process.returncode:
        # What goes wrong before the placer's first step would go wrong with any seed.
        kind = Unroutable if progress.placer_steps else ToolError
        raise kind(f"nextpnr failed with exit status {process.returncode}:\n{tail(log)}")


def _timed(lines: Iterable[str]) -> Iterator[tuple[str, float]]:
    """Each line, or "" after a silence, and the wait for it. Time spent asleep does not count."""
    arrived: SimpleQueue[str | None] = SimpleQueue()

    def receive() -> None:
        with suppress(ValueError):  # The reader has closed the pipe.
            for line in lines:
                arrived.put(line)
        arrived.put(None)

    Thread(target=receive, daemon=True).start()
    while True:
        start, line = time.monotonic(), ""
        with suppress(Empty):
            line = arrived.get(timeout=_POLL_SECONDS)
        if line is None:
            return
        yield line, min(time.monotonic() - start, _POLL_SECONDS)


def tail(log: Path) -> str:
    return "\n".join(log.read_text(encoding="utf-8", errors="replace").splitlines()[-_LOG_LINES:])
