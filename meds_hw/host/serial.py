"""A board on a serial port."""

import errno
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

import serial
from serial.tools.list_ports import comports

from meds_hw.framing import DEFAULT_BAUD
from meds_hw.host.errors import TransportError
from meds_hw.host.link import FIRST_POLL, TIMEOUT, LinkTransport

MIN_BAUD = 9600
"""Much lower, and a single frame would outlast the time-out."""


class SerialTransport(LinkTransport):
    """A `Transport` to the board on `port`, which no other host can open until `close`."""

    def __init__(self, port: str, baud: int = DEFAULT_BAUD, timeout: float = TIMEOUT) -> None:
        super().__init__(_Port(port, baud, timeout), timeout)


def _why_not_open(port: str, error: OSError) -> str:
    if error.errno == errno.ENOENT:
        found = ", ".join(sorted(info.device for info in comports())) or "none"
        return (
            f"there is no port {port} (serial ports here: {found}); plug in the board and switch it"
            " on, or start a simulated one with `meds-hw serve`"
        )
    if error.errno in (errno.EBUSY, errno.EWOULDBLOCK):
        return f"{port} is busy; close the terminal or the other meds-hw that has it open"
    if error.errno in (errno.EACCES, errno.EPERM):
        return (
            f"you may not open {port}; join the group that owns it, as in"
            " `sudo usermod -aG dialout $USER`, and log in again"
        )
    reason = os.strerror(error.errno) if error.errno else error
    return f"{port} is not a usable serial port ({reason}); give the board's, such as /dev/ttyUSB1"


class _Port:
    """A `Line` through pyserial."""

    def __init__(self, name: str, baud: int, timeout: float) -> None:
        self.name = name
        if baud < MIN_BAUD:
            raise TransportError(f"the baud rate must be at least {MIN_BAUD}, not {baud}")
        try:
            self._serial = serial.Serial(
                name, baud, timeout=FIRST_POLL / 2, write_timeout=timeout, exclusive=True
            )
        except OSError as error:
            raise TransportError(_why_not_open(name, error)) from error
        except (ValueError, OverflowError) as error:
            raise TransportError(f"{name} cannot run at {baud} baud; try another --baud") from error

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except serial.SerialTimeoutException as error:
            raise TransportError(f"{self.name} takes no more data; plug it in again") from error
        except OSError as error:
            raise TransportError(
                f"lost {self.name}: the board was unplugged, or another program reads its port"
            ) from error

    def write(self, data: bytes) -> None:
        with self._explained():
            self._serial.write(data)

    def read(self) -> bytes:
        with self._explained():
            return self._serial.read(max(1, self._serial.in_waiting))

    def time(self) -> float:
        return time.monotonic()

    def close(self) -> None:
        self._serial.close()
