"""A command's input, which is read in constant memory however long it is."""

import errno
import os
import stat
from collections.abc import Callable
from contextlib import ExitStack, suppress
from tempfile import SpooledTemporaryFile
from typing import IO

from meds_hw.outputs import blaming

SMALL_FILE_BYTES = 1 << 20
"""More than any key, signature or ciphertext takes, even as hex."""


class Input:
    """A binary file whose errors name it."""

    def __init__(self, file: IO[bytes], name: str, what: str) -> None:
        self.file, self.name = file, name
        self.copy: Callable[[bytes], object] | None = None
        """Is given whatever is read."""
        self.size = 0
        """The length if it is known, else zero."""
        self._what, self._stack = what, ExitStack()
        self._left: int | None = None
        """How much there is to read before what `take_end` took."""
        with suppress(OSError):
            status = os.fstat(file.fileno())
            self.size = status.st_size if stat.S_ISREG(status.st_mode) else 0

    def read(self, size: int, /) -> bytes:
        with blaming(f"read the {self._what} from {self.name}"):
            data = self.file.read(size if self._left is None else min(size, self._left))
            if data is None:
                raise BlockingIOError(errno.EAGAIN, "it is in non-blocking mode")
        if self._left is not None:
            self._left -= len(data)
        if self.copy:
            self.copy(data)
        return data

    def take_end(self, size: int) -> bytes:
        """The last `size` bytes, or all if there are fewer. `read` then stops short of them."""
        if not self.size:
            self._spool()
        with blaming(f"read the {self._what} from {self.name}"):
            start = self.file.tell()
            self.size = self._left = max(self.file.seek(0, os.SEEK_END) - size - start, 0)
            self.file.seek(start + self._left)
            end = self.file.read(size)
            self.file.seek(start)
        return end

    def close(self) -> None:
        """Drop what `take_end` stored."""
        with suppress(OSError):
            self._stack.close()

    def _spool(self) -> None:
        """A pipe's end comes only after the rest, which must wait somewhere."""
        spool = self._stack.enter_context(SpooledTemporaryFile(SMALL_FILE_BYTES))
        while chunk := self.read(SMALL_FILE_BYTES):
            with blaming(f"keep the {self._what} in the temporary folder"):
                spool.write(chunk)
                spool.flush()
        spool.seek(0)
        self.file = spool
