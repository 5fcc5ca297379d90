"""A board on a serial port."""

import errno
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import serial
from serial.tools.list_ports import comports

from meds_hw.framing import DEFAULT_BAUD, MIN_BAUD
from meds_hw.host.errors import TransportError
from meds_hw.host.link import FIRST_POLL, TIMEOUT, LinkTransport


class SerialTransport(LinkTransport):
    """A `Transport` to the board on `port`, which no other host can open until `close`."""

    def __init__(self, port: str, baud: int = DEFAULT_BAUD, timeout: float = TIMEOUT) -> None:
        super().__init__(_Port(port, baud, timeout), timeout)


def forbidden(port: str) -> str:
    """What to tell a user whose account may not open `port`."""
    return (
        f"you may not open {port}; join the group that owns it, as in"
        " `sudo usermod -aG dialout $USER`, and log in again"
    )


def _why_not_open(port: str, baud: int, error: OSError) -> str:
    number = error.errno
    if sys.platform == "win32" and (quoted := re.search(r"Error\((\d+), ", str(error))):
        # There pyserial only quotes the system's error, and access is denied to a port in use.
        number = errno.EBUSY if int(quoted[1]) == errno.EACCES else int(quoted[1])
    found = ", ".join(info.device for info in sorted(comports())) or "none"
    match number:
        case errno.ENOENT:
            return (
                f"there is no port {port} (serial ports here: {found}); plug in the board and"
                " switch it on"
            ) + ("" if sys.platform == "win32" else ", or simulate one with `meds-hw serve`")
        case errno.EBUSY | errno.EWOULDBLOCK:
            return f"{port} is busy; close the terminal or the other meds-hw that has it open"
        case errno.EACCES | errno.EPERM:
            return forbidden(port)
        case errno.EINVAL:
            return _bad_rate(port, baud)
    reason = os.strerror(number) if number else error
    return f"{port} is not a usable serial port ({reason}); serial ports here: {found}"


def _bad_rate(port: str, baud: int) -> str:
    return f"{port} cannot run at {baud} baud; try another --baud"


def _open(port: str, baud: int, timeout: float) -> serial.Serial:
    at_rate = partial(
        serial.Serial, port, timeout=FIRST_POLL / 2, write_timeout=timeout, exclusive=True
    )
    try:
        return at_rate(baud)
    except OSError as error:
        if error.errno != errno.ENOTTY:
            raise
    # macOS sets high rates by a call that only hardware knows. A pseudo-terminal has no rate.
    return at_rate(MIN_BAUD)


class _Port:
    """A `Line` through pyserial."""

    def __init__(self, name: str, baud: int, timeout: float) -> None:
        self.name = name
        if baud < MIN_BAUD:
            raise TransportError(f"the baud rate must be at least {MIN_BAUD}, not {baud}")
        try:
            self._serial = _open(name, baud, timeout)
        except OSError as error:
            raise TransportError(_why_not_open(name, baud, error)) from error
        except (ValueError, OverflowError) as error:
            raise TransportError(_bad_rate(name, baud)) from error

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
