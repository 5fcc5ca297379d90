"""What carries packets between a `Device` and a core, simulated or on a board."""

from collections.abc import Iterable
from typing import Protocol


class Transport(Protocol):
    """A transport that fails raises `TransportError`, and recovers by its next exchange.

    One that knows its core's parameter sets may list them as `sets`, and a `Device` then does too.
    """

    @property
    def description(self) -> str:
        """Names the core for people, and says whether it is simulated."""
        ...

    @property
    def clock_hz(self) -> int | None:
        """The core's clock, if it has one."""
        ...

    def exchange(self, command: Iterable[bytes]) -> bytes:
        """Send one command packet and return the whole response packet.

        The chunks have any length, add up to whole words, and are consumed lazily. `last` is sent
        only once they have ended normally: an exception from them passes through and leaves the
        command unfinished, so that a truncated message is never signed.
        """
        ...

    def abort(self) -> None:
        """Drop the running command, its response and any precomputation."""
        ...

    def close(self) -> None: ...
