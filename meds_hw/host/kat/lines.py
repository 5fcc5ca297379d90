"""The lines of a KAT file, read in bounded memory."""

import io
from collections.abc import Iterable, Iterator
from typing import AnyStr, cast

import webencodings

from meds_hw.host.packets import Readable

LINE_LIMIT = 1 << 24
"""The most characters in a line: room for a message of 8 MB."""

_CHUNK = 1 << 16


class KatFileError(ValueError):
    """A file is malformed. The message names the line, unless there is no record at all."""


def chunks_of(file: Readable[AnyStr]) -> Iterator[AnyStr]:
    while chunk := file.read(_CHUNK):
        yield chunk


def decoded(file: Readable[bytes]) -> Iterable[str]:
    """The text, in chunks. It is UTF-8 unless a byte order mark says that it is UTF-16."""
    text, _encoding = webencodings.iter_decode(chunks_of(file), "utf-8")
    return cast(Iterable[str], text)


def numbered_lines(chunks: Iterable[str]) -> Iterator[tuple[int, str]]:
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    number, line = 1, io.StringIO()
    for chunk in map(newlines.decode, chunks):
        before, nul, _ = chunk.partition("\0")
        if nul:
            number += before.count("\n")
            raise KatFileError(
                f"line {number}: this is binary data, not text; unpack the file if it is"
                " compressed (gunzip, unzip), or else save it as UTF-8"
            )
        for index, piece in enumerate(chunk.split("\n")):
            if index:
                yield number, line.getvalue()
                number, line = number + 1, io.StringIO()
            line.write(piece)
            if line.tell() > LINE_LIMIT:
                raise KatFileError(
                    f"line {number}: longer than the limit of {LINE_LIMIT:,} characters"
                )
    yield number, line.getvalue()
