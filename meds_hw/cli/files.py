"""A command's files. `-` is standard input or output, and outputs appear whole or not at all."""

import errno
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Self, TextIO

from meds_hw.cli import claims
from meds_hw.cli.claims import Place
from meds_hw.cli.key_guard import check_not_a_key
from meds_hw.cli.source import SMALL_FILE_BYTES, Input
from meds_hw.outputs import Draft, blaming, publish_together
from meds_hw.outputs.streams import is_stream, make_private, open_stream, write_all
from meds_hw.protocol import PacketField
from meds_hw.schemes.description import Scheme, SchemeSet

_FORCE = "add --force to overwrite it"


def _binary(standard: TextIO | None) -> IO[bytes]:
    if standard is None:
        raise OSError(errno.EBADF, "it is closed")
    return standard.buffer


class Output:
    """Collects data out of sight, until `Files.commit`.

    A file is a `Draft`. Standard output, a device or a pipe cannot be replaced, so its data is
    held back and then copied.
    """

    def __init__(self, place: Place, what: str, secret: bool, overwrite: bool) -> None:
        self.name, self._secret = place.name, secret
        self._action = f"write the {what} to {place.name}"
        self.draft: Draft | None = None
        self._stream: IO[bytes] | None = None
        self._stack = ExitStack()
        if place.is_stdout or is_stream(place.path):
            with blaming(self._action):
                if place.is_stdout:
                    self._stream = _binary(sys.stdout)
                else:
                    self._stream = self._stack.enter_context(open_stream(place.path))
            self._file: IO[bytes] = self._stack.enter_context(
                SpooledTemporaryFile(SMALL_FILE_BYTES)
            )
        else:
            target = Path(os.path.realpath(place.path))
            self.draft = Draft(target, self._action, secret=secret, overwrite=overwrite)
            self._stack.callback(self.draft.close)
            self._file = self.draft.file

    @property
    def is_terminal(self) -> bool:
        return self._stream is not None and self._stream.isatty()

    def write(self, data: bytes, at: int | None = None) -> None:
        with blaming(self._action):
            if at is not None:
                self._file.seek(at)
            self._file.write(data)

    def send(self) -> None:
        """Copy what was held back for a stream."""
        if self._stream:
            with blaming(self._action):
                if self._secret:
                    make_private(self._stream)
                self._file.seek(0)
                while chunk := self._file.read(SMALL_FILE_BYTES):
                    write_all(self._stream, chunk)
                self._stream.flush()

    def close(self) -> None:
        with suppress(OSError):
            self._stack.close()


class Files:
    """Open the inputs, then create the outputs, then do the work, then `commit`.

    So a file that cannot be used is reported before the work starts, and no output lands on an
    input. Leaving the `with` block without `commit` leaves every file as it was. Keys of
    the `custom_sets` are guarded like those of the known ones.
    """

    def __init__(self, custom_sets: Sequence[SchemeSet] = ()) -> None:
        self._custom_sets = custom_sets
        self._claims = claims.current()
        self._outputs: list[Output] = []
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def open(self, path: str, what: str) -> Input:
        place = self._claims.read(path, what)
        with blaming(f"read the {what} from {place.name}"):
            if place.is_stdin:
                file = _binary(sys.stdin)
            else:
                file = self._stack.enter_context(open(path, "rb"))
        source = Input(file, place.name, what)
        self._stack.callback(source.close)
        return source

    def read_small(self, path: str, kind: PacketField) -> tuple[str, bytes]:
        """What to call a key's or a ciphertext's file, and all its bytes."""
        source = self.open(path, kind)
        data = source.read(SMALL_FILE_BYTES + 1)
        if len(data) > SMALL_FILE_BYTES:
            raise ValueError(f"{source.name} is not a {kind}: it is far too long")
        return source.name, data

    def create_secret(self, path: str, what: str, *, force: bool) -> Output:
        """For its owner alone. Without `force`, it replaces no file."""
        return self.create(path, what, force=force, new=True, secret=True)

    def create(
        self,
        path: str,
        what: str,
        *,
        force: bool = False,
        new: bool = False,
        secret: bool = False,
        binary: bool = True,
        scheme: Scheme | None = None,
    ) -> Output:
        """Without `force`, this replaces no key, and if `new` no file at all.

        `scheme` is the one at work, whose keys are guarded most strictly.
        """
        place = self._claims.write(path, what)
        replaces = _is_file(place)
        if replaces and not force:
            if new:
                raise ValueError(f"{path} exists; {_FORCE}")
            check_not_a_key(path, self._custom_sets, _FORCE, scheme)

        output = Output(place, what, secret, overwrite=replaces or not new)
        self._stack.callback(output.close)
        if binary and output.is_terminal:
            raise ValueError(
                f"the {what} is raw bytes; send it to a file or a pipe, not a terminal"
            )
        self._outputs.append(output)
        return output

    def commit(self) -> None:
        drafts = [output.draft for output in self._outputs if output.draft]
        for draft in drafts:
            draft.store()
        # What goes to a stream cannot be taken back, so it goes after all files are stored.
        for output in self._outputs:
            output.send()
        self._claims.delivered |= self._claims.uses_stdout
        publish_together(drafts)


def waveform_path(path: str, custom_sets: Sequence[SchemeSet]) -> str:
    """Put `--vcd` through the guards of every other output, and return what to open for it."""
    claimed = claims.current()
    place = claimed.write(path, "waveforms")
    if _is_file(place):
        if not os.path.realpath(path).lower().endswith(".vcd"):
            raise ValueError(f"{path} exists, and waveforms overwrite only a file named *.vcd")
        check_not_a_key(path, custom_sets, "give the waveforms another name")
    if not place.is_stdout:
        return path
    with blaming("write the waveforms to standard output"):
        _binary(sys.stdout)
    claimed.delivered = True
    return "/dev/stdout"


def _is_file(place: Place) -> bool:
    return place.descriptor is None and os.path.isfile(place.path)
