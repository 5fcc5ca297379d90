"""A KAT file's `name = value` lines, gathered into records but not yet understood."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from meds_hw.host.kat.lines import KatFileError, numbered_lines
from meds_hw.host.kat.records import FIELDS
from meds_hw.protocol import SchemeKind

_NAMES = tuple(dict.fromkeys(name for names in FIELDS.values() for name in names))
_COMMENTS_KEPT, _COMMENT_LENGTH_KEPT = 1000, 200
"""Enough to hold a header, while a file of nothing but comments still takes little memory."""


class Entry(NamedTuple):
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


@dataclass
class Group:
    """The entries of one record. `count` comes first, and the rest in any order."""

    comments: list[str]
    """Those that have a line to themselves, since the record before. A header is one."""
    entries: dict[str, Entry] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Entry:
        return self.entries[name]

    @property
    def kinds(self) -> list[SchemeKind]:
        """Those whose records have all of the entries so far."""
        return [kind for kind, names in FIELDS.items() if self.entries.keys() <= set(names)]

    @property
    def missing(self) -> list[str]:
        """What the record still needs, whichever of its `kinds` it turns out to be."""
        needed = (name for name in _NAMES if all(name in FIELDS[kind] for kind in self.kinds))
        return [name for name in needed if name not in self.entries]

    @property
    def complete(self) -> bool:
        return len(self.kinds) == 1 and not self.missing

    def add(self, entry: Entry) -> None:
        if not self.entries and entry.name != "count":
            raise entry.error("is outside any record; a record starts with `count = ...`")
        if entry.name in self.entries:
            raise self.cut(entry.line) if entry.name == "count" else entry.error("comes twice")
        if not any(entry.name in FIELDS[kind] for kind in self.kinds):
            raise entry.error(f"has no place in the record of a {self.kinds[0].value} scheme")
        self.entries[entry.name] = entry

    def cut(self, line: int) -> KatFileError:
        missing = ", ".join(self.missing) or "sm, for a signature, or ct and ss, for a KEM"
        start = self["count"].line
        return KatFileError(f"line {line}: the record from line {start} ends without {missing}")


def groups(chunks: Iterable[str]) -> Iterator[Group]:
    """Each complete record of a text."""
    group = Group([])
    for number, line in numbered_lines(chunks):
        # Files that were joined together have byte order marks in the middle too.
        text, _, comment = line.removeprefix("\ufeff").partition("#")
        if text := text.strip():
            group.add(_entry(number, text))
        elif comment and not group.entries and len(group.comments) < _COMMENTS_KEPT:
            group.comments.append(comment[:_COMMENT_LENGTH_KEPT])
        if group.complete:
            yield group
            group = Group([])
    if group.entries:
        raise group.cut(max(entry.line for entry in group.entries.values()))


def _entry(number: int, text: str) -> Entry:
    name, equals, value = text.partition("=")
    name = name.strip().lower()
    if not equals or name not in _NAMES:
        raise KatFileError(
            f"line {number}: expected plain text of the form `name = value`, where the"
            f" name is one of {', '.join(_NAMES)}, but found {text[:20]!r}"
        )
    return Entry(number, name, value.strip())
