"""A command's files. `-` is standard input or output, and outputs appear whole or not at all."""

import errno
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Self, TextIO

from meds_hw.host.keys import set_of_key
from meds_hw.params import KNOWN_SETS, ParameterSet
from meds_hw.protocol import Field

STANDARD = "-"
SMALL_FILE_BYTES = 1 << 20
"""More than any key or signature takes, even as hex."""

_FORCE = "add --force to overwrite it"


@contextmanager
def _blaming(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, f"cannot {action}: {error.strerror or error}") from error


def _binary(standard: TextIO | None) -> IO[bytes]:
    if standard is None:
        raise OSError(errno.EBADF, "it is closed")
    return standard.buffer


def _check_not_a_key(path: str) -> None:
    size = os.path.getsize(path)
    for params in KNOWN_SETS:
        if size in (params.public_key_bytes, params.secret_key_bytes):
            raise ValueError(f"{path} has the length of a {params.name} key; {_FORCE}")


class Input:
    """A binary file whose errors name it, and that can copy what is read to an `Output`."""

    def __init__(self, file: IO[bytes], name: str, what: str) -> None:
        self.file, self.name, self.what = file, name, what
        self.copy: Output | None = None
        self.status: os.stat_result | None = None
        with suppress(OSError):
            self.status = os.fstat(file.fileno())

    @property
    def size(self) -> int:
        """The length if it is known, else zero."""
        return self.status.st_size if self.status else 0

    def read(self, size: int, /) -> bytes:
        with _blaming(f"read the {self.what} from {self.name}"):
            data = self.file.read(size)
            if data is None:
                raise BlockingIOError(errno.EAGAIN, "it is in non-blocking mode")
        if self.copy:
            self.copy.write(data)
        return data


class Output:
    """Collects data out of sight, until `publish`.

    A file grows beside its destination and is then renamed. Standard output, a device or a pipe
    cannot be replaced, so its data is held back and then copied.
    """

    def __init__(self, path: str, what: str, mode: int, overwrite: bool) -> None:
        self.path, self.what, self.overwrite = path, what, overwrite
        self.name = "standard output" if path == STANDARD else path
        self.target = Path(os.path.realpath(path))
        self._created = False
        self._draft: Path | None = None
        self._stream: IO[bytes] | None = None
        with self._writing():
            if path == STANDARD:
                self._stream = _binary(sys.stdout)
            elif not os.path.basename(path) or (os.path.exists(path) and not os.path.isfile(path)):
                self._stream = open(path, "wb")
            elif self.target.exists() and not os.access(self.target, os.W_OK):
                raise PermissionError(errno.EACCES, "the file is read-only")

            if self._stream:
                self._file: IO[bytes] = SpooledTemporaryFile(SMALL_FILE_BYTES)
            else:
                self._draft = self.target.with_name(f".meds-hw-{secrets.token_hex(8)}")
                self._file = open(self._draft, "xb", opener=partial(os.open, mode=mode))

    @property
    def is_stream(self) -> bool:
        return self._stream is not None

    @property
    def is_terminal(self) -> bool:
        return self._stream is not None and self._stream.isatty()

    def write(self, data: bytes, at: int | None = None) -> None:
        with self._writing():
            if at is not None:
                self._file.seek(at)
            self._file.write(data)

    def store(self) -> None:
        """Do all that can run out of space."""
        with self._writing():
            if self._stream:
                self._file.seek(0)
                shutil.copyfileobj(self._file, self._stream)
                self._stream.flush()
            else:
                self._file.flush()
                os.fsync(self._file.fileno())
            self._file.close()

    def publish(self) -> None:
        if self._draft:
            with self._writing():
                if not self.overwrite:
                    # Claim the name, in case a file has taken it since the check.
                    self.target.touch(0o600, exist_ok=False)
                    self._created = True
                self._draft.replace(self.target)

    def retract(self) -> None:
        if self._created:
            self.target.unlink(missing_ok=True)

    def close(self) -> None:
        for file in (self._file, None if self.path == STANDARD else self._stream):
            if file:
                with suppress(OSError):
                    file.close()
        if self._draft:
            self._draft.unlink(missing_ok=True)

    def _writing(self) -> AbstractContextManager[None]:
        return _blaming(f"write the {self.what} to {self.name}")


class Files:
    """Open the inputs, then create the outputs, then do the work, then `commit`.

    So a file that cannot be used is reported before the work starts, and no output lands on an
    input. Leaving the `with` block without `commit` leaves every file as it was.
    """

    def __init__(self) -> None:
        self._inputs: list[Input] = []
        self._outputs: list[Output] = []
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def uses_stdout(self) -> bool:
        return any(output.path == STANDARD for output in self._outputs)

    def open(self, path: str, what: str) -> Input:
        name = "standard input" if path == STANDARD else path
        with _blaming(f"read the {what} from {name}"):
            if path == STANDARD:
                file = _binary(sys.stdin)
            else:
                file = self._stack.enter_context(open(path, "rb"))
        for other in self._inputs:
            if other.file is file:
                raise ValueError(f"standard input cannot be both the {other.what} and the {what}")
        self._inputs.append(Input(file, name, what))
        return self._inputs[-1]

    def read_key(self, path: str, kind: Field) -> tuple[ParameterSet, bytes]:
        source = self.open(path, kind.value)
        key = source.read(SMALL_FILE_BYTES + 1)
        if len(key) > SMALL_FILE_BYTES:
            raise ValueError(f"{source.name} is not a {kind.value}: it is far too long")
        try:
            return set_of_key(key, kind), key
        except ValueError as error:
            raise ValueError(f"{source.name} is {error}") from None

    def create(
        self,
        path: str,
        what: str,
        *,
        force: bool = False,
        new: bool = False,
        secret: bool = False,
        binary: bool = True,
    ) -> Output:
        """Without `force`, this replaces no key, and if `new` no file at all."""
        if path in (STANDARD, "/dev/stdout"):
            path = STANDARD
        elif os.path.isfile(path):
            for source in self._inputs:
                if source.status and os.path.samestat(source.status, os.stat(path)):
                    raise ValueError(f"the {what} would overwrite the {source.what} in {path}")
            if new and not force:
                raise ValueError(f"{path} exists; {_FORCE}")
            if not force:
                _check_not_a_key(path)

        output = Output(path, what, 0o600 if secret else 0o666, overwrite=force or not new)
        self._stack.callback(output.close)
        if binary and output.is_terminal:
            raise ValueError(
                f"the {what} is raw bytes; send it to a file or a pipe, not a terminal"
            )
        for other in self._outputs:
            if other.target == output.target:
                raise ValueError(f"the {other.what} and the {what} cannot both go to {other.name}")
        self._outputs.append(output)
        return output

    def commit(self) -> None:
        try:
            # What goes to a stream cannot be taken back, so it goes after all files are stored.
            for output in sorted(self._outputs, key=lambda output: output.is_stream):
                output.store()
            for output in self._outputs:
                output.publish()
        except BaseException:
            for output in self._outputs:
                output.retract()
            raise
