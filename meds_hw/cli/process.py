"""The command line as a process: its signals, and standard streams that are closed or broken."""

import ctypes
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, suppress
from typing import Any, TextIO, cast

from meds_hw.run_yosys import address_space_limit

INTERRUPTED = 128 + signal.SIGINT
_GRACE_SECONDS = 2


class _Interrupter:
    """The first signal raises `KeyboardInterrupt`. Those just after it spare the clean-up."""

    def __init__(self) -> None:
        self._first: float | None = None

    def __call__(self, *_: object) -> None:
        if self._first is None:
            self._first = time.monotonic()
            raise KeyboardInterrupt
        if time.monotonic() - self._first > _GRACE_SECONDS:
            os._exit(INTERRUPTED)


def _ending_signals() -> list[int]:
    """All but those that this process was told to ignore, as by `nohup`."""
    names = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    return [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]


@contextmanager
def owning_the_process() -> Iterator[None]:
    """Inside, being told to end cleans up as Ctrl-C does. Afterwards, nothing alters the status."""
    # A closed standard descriptor would go to the next file opened, and with it any stray output.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    # OpenBLAS would reserve memory for each processor, which `ulimit -v` may not allow.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    numbers, interrupter = _ending_signals(), _Interrupter()
    for number in numbers:
        signal.signal(number, interrupter)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)
        for stream in filter(None, (sys.stdout, sys.stderr)):
            try:
                stream.flush()
            except OSError:  # Keep Python from trying again as it exits, and failing with 120.
                os.dup2(descriptor, stream.fileno())


def pin_exit_status(status: int) -> None:
    """Under `ulimit -v`, make C's `exit` give this status. The last call counts.

    OpenBLAS, which NumPy loads, calls `exit(1)` when it gets no memory, and 1 would be a verdict.
    """
    if sys.platform == "linux" and address_space_limit():
        library = ctypes.CDLL(None)
        library["__cxa_atexit"](library["_exit"], ctypes.c_void_p(status), None)


class _Forgiving:
    """A text stream that drops what cannot be written."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        with suppress(OSError):
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def forgiving_stderr() -> Iterator[None]:
    """A message that nobody can read neither fails a command nor strays into its output."""
    with ExitStack() as stack:
        stream = sys.stderr or stack.enter_context(open(os.devnull, "w", errors="replace"))
        with redirect_stderr(cast(TextIO, _Forgiving(stream))):
            yield
