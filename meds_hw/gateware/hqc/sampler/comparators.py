"""Finding a value among many, half of its bits at a time."""

from collections.abc import Callable, Sequence
from operator import and_, xor
from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.layers import lut_layer
from meds_hw.gateware.probes import expose

_PAIRS_PER_LUT = 3

_COLUMNS = 8
"""The comparators form rows of so many. The row and the column of a match give its number."""


class Comparators(wiring.Component):
    """Compares `wanted` with each of `entries`, which are numbered from 1.

    An entry matches if it is equal in two cycles on end. Three cycles after the second, `near` has
    a bit for each of the first `near` entries, and `far` says whether any other matched. If just
    one did, and its number is at most `max_number`, that is `number`.
    """

    wanted: Signal
    entries: Any
    near: Signal
    far: Signal
    number: Signal

    def __init__(self, width: int, count: int, near: int, max_number: int) -> None:
        self._count, self.max_number = count, max_number
        super().__init__(
            {
                "wanted": In(width),
                "entries": In(data.ArrayLayout(width, count)),
                "near": Out(near),
                "far": Out(1),
                "number": Out(range(max_number + 1)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        second, first = Signal(self._count), Signal(self._count)
        pairs = [(entry, self.wanted) for entry in self.entries]
        m.d.sync += [second.eq(~_any_bit(m, "differences", xor, pairs)), first.eq(second)]

        far = range(len(self.near) + 1, self._count + 1)
        rows = [[k for k in far if k // _COLUMNS == r] for r in range(far[-1] // _COLUMNS + 1)]
        numbered = [k for k in far if k <= self.max_number]
        columns = [[k for k in numbered if k % _COLUMNS == c] for c in range(_COLUMNS)]
        columns[0] = []  # which sets no bit of the number

        def matches_in(name: str, lines: list[list[int]]) -> Signal:
            found = Signal(len(lines), name=name)
            pairs = [[Cat(half[k - 1] for k in line) for half in (first, second)] for line in lines]
            m.d.sync += found.eq(_any_bit(m, name, and_, pairs))
            return found

        near = Signal.like(self.near)
        row, column = matches_in("rows", rows), matches_in("columns", columns)
        numbered_rows = row[: self.max_number // _COLUMNS + 1]
        m.d.sync += [
            near.eq(first & second),
            self.near.eq(near),
            self.far.eq(row.any()),
            self.number.eq(Cat(_set_bit(column), _set_bit(numbered_rows))),
        ]
        expose(self, equal=second, near_ahead=near, row=row, column=column)
        return m


def _any_bit(
    m: Module, name: str, combine: Callable[[Any, Any], Value], pairs: Sequence[Sequence[Value]]
) -> Value:
    """For each pair (a, b), whether `combine(a, b)` has a bit set, in the fewest LUTs."""

    def any_of(a: Value, b: Value, start: int) -> Value:
        return combine(a[start:][:_PAIRS_PER_LUT], b[start:][:_PAIRS_PER_LUT]).any()

    full, rests = [], []
    for a, b in pairs:
        *starts, last = range(0, len(a) + 1, _PAIRS_PER_LUT)
        full.append(Cat(any_of(a, b, start) for start in starts))
        rests.append(any_of(a, b, last))
    return Cat(Cat(parts).any() for parts in zip(lut_layer(m, name, full), rests, strict=True))


def _set_bit(one_hot: Value) -> Value:
    """Which bit is set, if one is."""
    return Cat(
        Cat(bit for index, bit in enumerate(one_hot) if index >> place & 1).any()
        for place in range((len(one_hot) - 1).bit_length())
    )
