"""What one command reads and writes, so that no two of those are the same under other names."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import IO, Any

from meds_hw.outputs.streams import descriptor_named

STANDARD = "-"
_STDIN, _STDOUT, _STDERR = range(3)
_NAMES = {_STDIN: "standard input", _STDOUT: "standard output", _STDERR: "standard error"}


@dataclass(frozen=True)
class Place:
    """Where a path leads."""

    path: str
    descriptor: int | None
    """If the path stands for one, as `-` and /dev/fd/3 do."""
    status: os.stat_result | None
    """None if nothing is there yet, and for the null device, which any number can share."""

    @staticmethod
    def of(path: str, standard: int) -> "Place":
        """`standard` is the descriptor that `-` stands for."""
        descriptor = standard if path == STANDARD else descriptor_named(path)
        if descriptor is not None and descriptor not in _NAMES and not _is_inherited(descriptor):
            raise ValueError(f"{path} is not open; the shell must redirect descriptor {descriptor}")
        status = None
        with suppress(OSError, ValueError):
            if descriptor not in _NAMES:
                status = os.stat(path)
            elif stream := _standard_stream(descriptor):
                status = os.fstat(stream.fileno())
        if status and os.path.samestat(status, os.stat(os.devnull)):
            status = None
        # Windows gives no number to pipes and consoles, which would make them all one.
        return Place(path, descriptor, status if status and status.st_ino else None)

    @property
    def is_stdin(self) -> bool:
        return self.descriptor == _STDIN

    @property
    def is_stdout(self) -> bool:
        return self.descriptor == _STDOUT

    @property
    def name(self) -> str:
        return self.path if self.descriptor is None else _NAMES.get(self.descriptor, self.path)

    @property
    def is_stored(self) -> bool:
        """Whether each reader gets the whole of it."""
        return self._is(stat.S_IFREG, stat.S_IFBLK)

    @property
    def is_two_way(self) -> bool:
        """Whether what is written there stays apart from what is read, as on a terminal."""
        return self._is(stat.S_IFCHR, stat.S_IFSOCK)

    def is_same(self, other: "Place") -> bool:
        if self.status and other.status:
            return os.path.samestat(self.status, other.status)
        if self.descriptor is not None or other.descriptor is not None:
            return self.descriptor == other.descriptor
        return _resolved(self.path) == _resolved(other.path) != _resolved(os.devnull)

    def _is(self, *kinds: int) -> bool:
        return self.status is not None and stat.S_IFMT(self.status.st_mode) in kinds


def _is_inherited(descriptor: int) -> bool:
    """Any other that is open is this process's own, and may lead to a secret key."""
    try:
        return os.get_inheritable(descriptor)
    except OSError:
        return False


def _resolved(path: str) -> str:
    return os.path.normcase(os.path.realpath(path))


def _standard_stream(descriptor: int) -> IO[Any] | None:
    return (sys.stdin, sys.stdout, sys.stderr)[descriptor]


class Claims:
    """Claim each file before opening it. `what` names its contents in the error for a clash."""

    def __init__(self) -> None:
        self._inputs: list[tuple[Place, str]] = []
        self._outputs: list[tuple[Place, str]] = []
        self.delivered = False
        """Whether data has gone to standard output."""

    def read(self, path: str, what: str) -> Place:
        place = Place.of(path, _STDIN)
        for other, theirs in self._inputs:
            one_descriptor = place.descriptor is not None and place.descriptor == other.descriptor
            if place.is_same(other) and (one_descriptor or (place.status and not place.is_stored)):
                raise ValueError(f"{other.name} cannot be both the {theirs} and the {what}")
        self._inputs.append((place, what))
        return place

    def write(self, path: str, what: str) -> Place:
        """Any name for standard output gives standard output."""
        place, stdout, stderr = (Place.of(path, _STDOUT), *map(_standard, (_STDOUT, _STDERR)))
        for other, theirs in self._inputs:
            if place.is_same(other) and not place.is_two_way:
                raise ValueError(f"the {what} would overwrite the {theirs} in {place.name}")
        if place.is_same(stdout):
            place = stdout
        elif place.is_same(stderr):
            raise ValueError(
                f"the {what} cannot go to {path}: that is standard error, for messages"
            )
        for other, theirs in self._outputs:
            if place.is_same(other):
                raise ValueError(f"the {theirs} and the {what} cannot both go to {other.name}")
        self._outputs.append((place, what))
        return place

    @property
    def uses_stdout(self) -> bool:
        return any(place.is_stdout for place, _ in self._outputs)

    @property
    def uses_stderr(self) -> bool:
        """Whether messages would land in the data, as they do after `2>&1`."""
        shared = self.uses_stdout and _standard(_STDOUT).is_same(_standard(_STDERR))
        return shared and not sys.stderr.isatty()


def _standard(descriptor: int) -> Place:
    return Place.of(STANDARD, descriptor)


_current: ContextVar[Claims] = ContextVar("claims")


def current() -> Claims:
    """Those of the running command. Outside one, each caller has its own."""
    return _current.get(Claims())


@contextmanager
def of_one_command() -> Iterator[Claims]:
    token = _current.set(claims := Claims())
    try:
        yield claims
    finally:
        _current.reset(token)
