"""A simulated board behind a pseudo-terminal, which a host opens like any serial port."""

import os
import select
import threading
import tty
from contextlib import suppress
from typing import Self

from meds_hw.sim.board import SimulatedBoard
from meds_hw.sim.model import SLICE

_BACKLOG = 1 << 14
"""The most bytes to take ahead of the simulated line: more than a host's window."""

_SETTLING_CYCLES = 1 << 14
"""How long the board runs on after the line falls quiet: enough to answer and to erase."""
_WORKING_CYCLES = 1 << 22
"""The same while the core is busy. A host that is alive polls, and so extends it."""


class Terminal:
    """Serves `board` at `path` to one host after another. Time stands still while nothing moves."""

    def __init__(self, board: SimulatedBoard) -> None:
        self._board = board
        self._stopping = threading.Event()
        # The host's end stays open here too, or the terminal would hang up when a host leaves.
        self._board_end, self._host_end = os.openpty()
        tty.setraw(self._host_end)
        os.set_blocking(self._board_end, False)
        self.path = os.ttyname(self._host_end)

    def serve(self) -> None:
        """Run until `stop` is called."""
        board, quiet = self._board, 0
        while not self._stopping.is_set():
            awake = quiet < (_WORKING_CYCLES if "busy" in board.leds else _SETTLING_CYCLES)
            if select.select([self._board_end], [], [], 0 if awake else 0.1)[0]:
                board.unsent += os.read(self._board_end, _BACKLOG - len(board.unsent))
            elif not awake:
                continue
            quiet = 0 if board.unsent else quiet + SLICE
            if output := board.run(SLICE):
                quiet = 0
                with suppress(BlockingIOError):  # Like an adapter, drop what nobody reads.
                    os.write(self._board_end, output)

    def stop(self) -> None:
        """Make `serve` return, from any thread."""
        self._stopping.set()

    def close(self) -> None:
        os.close(self._board_end)
        os.close(self._host_end)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
