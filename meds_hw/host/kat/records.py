"""KAT records, and the .req and .rsp files that hold them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple

from meds_hw.host.kat import drbg
from meds_hw.host.kat.lines import KatFileError, chunks_of, decoded, numbered_lines
from meds_hw.host.keys import set_of_key
from meds_hw.host.packets import Readable
from meds_hw.params import known_sets
from meds_hw.protocol import PacketField
from meds_hw.schemes.description import SchemeSet

_ANSWER_FIELDS = ("pk", "sk", "smlen", "sm")
_FIELDS = ("count", "seed", "mlen", "msg", *_ANSWER_FIELDS)


class Answer(NamedTuple):
    public_key: bytes
    secret_key: bytes
    signed_message: bytes
    """The signature, then the message."""

    @property
    def digest(self) -> str:
        return sha256(b"".join(self)).hexdigest()


@dataclass(frozen=True)
class Record:
    params: SchemeSet
    count: int
    seed: bytes
    message: bytes
    answer: Answer | None = field(default=None, repr=False)
    """None in a request."""
    line: int | None = field(default=None, compare=False)
    """Where it starts, if it came from a file."""

    def format(self) -> str:
        """The record as NIST's generator writes it, which includes `00` for no bytes."""
        values = [self.count, self.seed, len(self.message), self.message or b"\0"]
        if self.answer:
            public_key, secret_key, signed = self.answer
            values += [public_key, secret_key, len(signed), signed]
        lines = [
            f"{name} = {value.hex().upper() if isinstance(value, bytes) else value}\n"
            for name, value in zip(_FIELDS, values, strict=False)
        ]
        return "".join(lines + [f"{name} =\n" for name in _FIELDS[len(lines) :]]) + "\n"


def format_header(params: SchemeSet) -> str:
    return f"# {params.name.replace('-', '')}\n\n"


class _Entry(NamedTuple):
    """One `name = value` line."""

    line: int
    name: str
    value: str

    def error(self, reason: str) -> KatFileError:
        return KatFileError(f"line {self.line}: {self.name} {reason}")

    def number(self) -> int:
        if not re.fullmatch("[0-9]{1,18}", self.value):
            raise self.error(f"must be a whole number, not {self.value[:20]!r}")
        return int(self.value)

    def data(self, size: int | None = None, reason: str = "") -> bytes:
        digits = "".join(self.value.split()).lower().removeprefix("0x")
        if wrong := re.search("[^0-9a-f]", digits):
            raise self.error(f"must be hex, but contains {wrong[0]!r}")
        if len(digits) % 2:
            raise self.error("has an odd number of hex digits; is it cut short?")
        if size is not None and len(digits) != 2 * size:
            raise self.error(f"has {len(digits) // 2} bytes, but {reason} {size}")
        return bytes.fromhex(digits)


def _entries(chunks: Iterable[str]) -> Iterator[_Entry]:
    for number, line in numbered_lines(chunks):
        # Files that were joined together have byte order marks in the middle too.
        if text := line.removeprefix("\ufeff").partition("#")[0].strip():
            name, equals, value = text.partition("=")
            name = name.strip().lower()
            if not equals or name not in _FIELDS:
                raise KatFileError(
                    f"line {number}: expected plain text of the form `name = value`, where the"
                    f" name is one of {', '.join(_FIELDS)}, but found {text[:20]!r}"
                )
            yield _Entry(number, name, value.strip())


def _groups(entries: Iterator[_Entry]) -> Iterator[dict[str, _Entry]]:
    """The eight entries of each record. `count` comes first, and the rest in any order."""
    group: dict[str, _Entry] = {}

    def incomplete(line: int) -> KatFileError:
        missing = ", ".join(name for name in _FIELDS if name not in group)
        start = group["count"].line
        return KatFileError(f"line {line}: the record from line {start} ends without {missing}")

    for entry in entries:
        if not group and entry.name != "count":
            raise entry.error("is outside any record; a record starts with `count = ...`")
        if entry.name in group:
            raise incomplete(entry.line) if entry.name == "count" else entry.error("comes twice")
        group[entry.name] = entry
        if len(group) == len(_FIELDS):
            yield group
            group = {}
    if group:
        raise incomplete(max(entry.line for entry in group.values()))


def _answer(
    group: dict[str, _Entry], message: bytes, wanted: SchemeSet | None
) -> tuple[SchemeSet, Answer]:
    public_key = group["pk"].data()
    custom = [] if wanted is None or wanted in known_sets() else [wanted]
    try:
        params = set_of_key(public_key, PacketField.PUBLIC_KEY, [*known_sets(), *custom])
    except ValueError as error:
        raise group["pk"].error(f"is {error}") from None
    if wanted and wanted != params:
        raise group["pk"].error(f"belongs to {params.name}, not to {wanted.name}")

    secret_key = group["sk"].data(params.secret_key_bytes, f"in {params.name} it takes")
    size = params.signature_bytes + len(message)
    if (stated := group["smlen"].number()) != size:
        raise group["smlen"].error(
            f"is {stated}, but a {params.name} signature and msg take {size}"
        )
    return params, Answer(public_key, secret_key, group["sm"].data(size, "smlen says"))


def _record(group: dict[str, _Entry], params: SchemeSet | None) -> Record:
    count, size = group["count"].number(), group["mlen"].number()
    seed = group["seed"].data(drbg.SEED_BYTES, "a seed takes")
    empty = size == 0 and group["msg"].value == "00"
    message = b"" if empty else group["msg"].data(size, "mlen says")

    answer = None
    if any(group[name].value for name in _ANSWER_FIELDS):
        params, answer = _answer(group, message, params)
    if params is None:
        raise group["pk"].error("is empty, so this is a request; name its parameter set (--set)")
    return Record(params, count, seed, message, answer, group["count"].line)


def read_records(file: Readable[str], params: SchemeSet | None = None) -> Iterator[Record]:
    """The records of a .req or .rsp file, one at a time.

    Comments, blank lines, spacing and letter case make no difference, so the header is not read:
    an answer's keys give its set, which must be `params` if that is given. A request needs it.
    """
    return _records(chunks_of(file), params)


def decode_records(file: Readable[bytes], params: SchemeSet | None = None) -> Iterator[Record]:
    """Like `read_records`, for a file opened in binary mode, which may be UTF-8 or UTF-16."""
    return _records(decoded(file), params)


def _records(chunks: Iterable[str], params: SchemeSet | None) -> Iterator[Record]:
    first = None
    for group in _groups(_entries(chunks)):
        record = _record(group, params)
        first = first or record
        if (record.answer is None) != (first.answer is None):
            state = "empty" if record.answer is None else "filled in"
            raise group["pk"].error(f"is {state}, unlike in the record from line {first.line}")
        yield record
    if first is None:
        raise KatFileError("there is no record in it")
