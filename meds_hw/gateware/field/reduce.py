"""Reduction modulo the chosen prime, without a multiplier."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Array, Cat, Const, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.field.logic import add_computed, wrap
from meds_hw.gateware.probes import expose

_TABLE_INPUTS = 5
"""Each bit of `value + table[index]` is one six-input LUT if the index is no wider than this."""


@dataclass(frozen=True)
class Fold:
    """Replace the `size` bits from `cut` up by a smaller number of the same residue."""

    cut: int
    size: int
    tables: tuple[tuple[int, ...], ...]
    """By prime, what is added for each value of the bits that are taken out."""
    bounds: tuple[int, ...]
    """By prime, the largest result."""

    @classmethod
    def at(cls, cut: int, size: int, primes: Sequence[int], bounds: Sequence[int]) -> "Fold":
        tables, results = [], []
        for q, bound in zip(primes, bounds, strict=True):
            tops = [top << cut for top in range(1 << size)]
            if bound >= 2 * q:
                # A modulus as large as fits leaves the table's low bits zero.
                tops = [top % (q << max(cut - q.bit_length(), 0)) for top in tops]
                bound = (1 << cut) - 1 + max(tops[: (bound >> cut) + 1])
            tables.append(tuple(tops))
            results.append(bound)
        return cls(cut, size, tuple(tables), tuple(results))

    def apply(self, m: Module, prime: Value, value: Value) -> Value:
        end = self.cut + self.size
        rest = value[: self.cut]
        if len(value) > end:  # Of a wider prime, which is done with folding.
            rest = Cat(rest, Const(0, self.size), value[end:])

        entries = [entry for table in self.tables for entry in table]
        zeros = math.gcd(1 << self.cut, *entries).bit_length() - 1
        residue = Signal(max(entries).bit_length() - zeros)
        index = Cat(value[self.cut : end], prime)
        m.d.comb += residue.eq(Array(entry >> zeros for entry in entries)[index])
        width = max(self.bounds).bit_length() - zeros
        return Cat(rest[:zeros], add_computed(rest[zeros:], residue, width))


def plan_folds(primes: Sequence[int], bounds: Sequence[int]) -> list[Fold]:
    """The folds that bring any value up to each prime's bound below twice that prime."""

    def excess(bounds: Sequence[int]) -> int:
        return max(b if b >= 2 * q else 0 for q, b in zip(primes, bounds, strict=True))

    most = max(_TABLE_INPUTS - (len(primes) - 1).bit_length(), 3)
    folds = []
    while top := excess(bounds).bit_length():
        for size in range(1, most + 1):
            fold = Fold.at(top - size, size, primes, bounds)
            if size == most or not excess(fold.bounds):
                folds.append(fold)
                bounds = fold.bounds
                break
    return folds


class Reducer(wiring.Component):
    """`o` is `i` mod q, `latency` cycles later, for any `i` of `width` bits.

    If `i` never exceeds `largest(q)`, saying so can save logic. A new input is taken every cycle.
    `prime` must be steady from a cycle before the input until its result has come out.

    The top few bits are folded into the rest by a table, over and over, until less than 2q is
    left; then q is subtracted if it fits. A register follows every second step, and `o` is one.
    """

    prime: Signal
    i: Signal
    o: Signal

    def __init__(
        self, field: Field, width: int, largest: Callable[[int], int] | None = None
    ) -> None:
        self.bounds = [largest(q) if largest else (1 << width) - 1 for q in field.primes]
        if max(self.bounds) >> width:
            raise ValueError(f"an input of up to {max(self.bounds)} does not fit in {width} bits")
        self._field = field
        self.folds = plan_folds(field.primes, self.bounds)
        self.latency = (len(self.folds) + 1) // 2 + 1
        super().__init__({"prime": In(field.index), "i": In(width), "o": Out(field.width)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        prime = delayed(m, self.prime)

        values = [self.i]
        for index, fold in enumerate(self.folds):
            folded = Signal(max(fold.bounds).bit_length(), reset_less=True, name=f"fold{index}")
            domain = m.d.sync if (len(self.folds) - index) % 2 else m.d.comb
            domain += folded.eq(fold.apply(m, prime, values[-1]))
            values.append(folded)

        m.d.comb += self.o.eq(delayed(m, wrap(m, self._field, prime, values[-1])))
        expose(self, values=values)
        return m
