"""A simulation's waveforms: which cycles, how many bytes, and the file that takes them."""

import ctypes
import logging
import os
from ctypes import c_int64, c_uint64
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from meds_hw.outputs import blaming
from meds_hw.outputs.streams import check_writable, open_private

_log = logging.getLogger(__name__)
_FULL = -1
_NEVER = 2**64 - 1


@dataclass(frozen=True)
class Waveform:
    """Record the cycles from `start` up to, but not including, `stop` as a VCD file.

    Cycles count from the simulator's making. Recording ends with a warning at the last cycle that
    fits into `max_bytes`, and the simulation goes on. Waveforms show every key and seed that the
    design holds, so a file is made anew, for its owner alone.
    """

    path: str | Path
    start: int = 0
    stop: int | None = None
    max_bytes: int = 1_000_000_000

    def __post_init__(self) -> None:
        if self.start < 0 or (self.stop is not None and self.stop <= self.start):
            raise ValueError(f"there is no cycle to record from {self.start} up to {self.stop}")
        if self.max_bytes <= 0:
            raise ValueError("the limit on a waveform's size must be above zero")


class _State(ctypes.Structure):
    _fields_ = (
        ("descriptor", c_int64),
        ("first", c_uint64),
        ("end", c_uint64),
        ("room", c_uint64),
        ("error", c_int64),
    )


class Recording:
    """A `Waveform` in the making. The model writes each cycle as it ends, as `state` tells it."""

    def __init__(self, waveform: Waveform) -> None:
        """This only checks the file, so that it can come before a long build."""
        self._waveform, self._path = waveform, os.fspath(waveform.path)
        self._action = f"write the waveforms to {self._path}"
        self._file: IO[bytes] | None = None
        limits = waveform.start, waveform.stop or _NEVER, waveform.max_bytes
        self.state = _State(-1, *(min(limit, _NEVER) for limit in limits))
        with blaming(self._action):
            check_writable(self._path)

    def begin(self) -> None:
        with blaming(self._action):
            self._file = open_private(self._path)
        self.state.descriptor = self._file.fileno()

    def check(self) -> None:
        """Say, once, why the recording has ended early."""
        error, self.state.error = self.state.error, 0
        if error == _FULL:
            _log.warning(
                "The waveforms stop before cycle %d, at their limit of %g MB. To see more, start"
                " them at a later cycle or raise the limit.",
                self.state.end,
                self._waveform.max_bytes / 1e6,
            )
        elif error:
            with blaming(self._action):
                raise OSError(error, os.strerror(error))

    def close(self, cycles: int) -> None:
        try:
            self.check()
        finally:
            self.state.end = 0
            if self._file:
                with blaming(self._action):
                    self._file.close()
        if 0 < cycles <= self._waveform.start:
            _log.warning("The waveforms are empty: the simulation ended after %d cycles.", cycles)
