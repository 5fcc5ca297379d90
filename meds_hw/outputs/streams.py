"""Destinations that cannot be replaced like a file: descriptors, pipes and devices."""

import errno
import os
import stat
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

from meds_hw.outputs.draft import PRIVATE, nameless_file_for

_MAX_LINKS = 40


def descriptor_named(path: str) -> int | None:
    """The descriptor behind a name such as /dev/stdout or /dev/fd/3, or a link to one."""
    descriptors = {os.path.realpath(folder) for folder in ("/dev/fd", "/proc/thread-self/fd")}
    for _ in range(_MAX_LINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and len(name) < 10 and os.path.realpath(folder) in descriptors:
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


def is_stream(path: str) -> bool:
    """Whether this is anything but a file or a free name. A folder counts, and fails to open."""
    special = not os.path.basename(path) or (os.path.exists(path) and not os.path.isfile(path))
    return special or descriptor_named(path) is not None


def open_stream(path: str) -> IO[bytes]:
    """Unbuffered. A descriptor is used as it stands, since reopening it would empty its file."""
    descriptor = descriptor_named(path)
    return open(path if descriptor is None else os.dup(descriptor), "wb", buffering=0)


def write_all(stream: IO[bytes], data: bytes) -> None:
    """An unbuffered stream may take only a part at a time."""
    while data:
        if (written := stream.write(data)) is None:
            raise BlockingIOError(errno.EAGAIN, "it is in non-blocking mode")
        data = data[written:]


def make_private(stream: IO[bytes]) -> None:
    """If the shell has redirected `stream` to a file, keep others from reading that."""
    with suppress(OSError):
        if os.chmod in os.supports_fd and stat.S_ISREG(os.fstat(stream.fileno()).st_mode):
            os.chmod(stream.fileno(), PRIVATE)


def check_writable(path: str) -> None:
    """Raise the `OSError` that `open_private` would, as far as that can be told without it."""
    if os.path.isdir(path):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
    if not is_stream(path):
        nameless_file_for(Path(os.path.realpath(path))).close()


def open_private(path: str) -> IO[bytes]:
    """For secrets that are written as they come. A file is made anew, for its owner alone."""
    if is_stream(path):
        make_private(stream := open_stream(path))
        return stream
    target = Path(os.path.realpath(path))
    target.unlink(missing_ok=True)
    return open(target, "xb", buffering=0, opener=partial(os.open, mode=PRIVATE))
