"""Reduction modulo the chosen prime, without a multiplier."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Array, Cat, Const, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.field.field import Field
from meds_hw.gateware.ram import delayed

_TABLE_INPUTS = 5
"""Each bit of `value + table[index]` is one six-input LUT if the index is no wider than this."""


def _at_least(value: Value, bound: int) -> Value:
    """`value >= bound` as plain logic, which is smaller than the carry chain of a comparator."""
    if bound >> len(value):
        return Const(0)
    result = Const(1)
    for position, bit in enumerate(value):
        result = bit & result if bound >> position & 1 else bit | result
    return result


def wrap(m: Module, field: Field, prime: Value, value: Value, multiples: int = 2) -> Value:
    """`value` mod q, in the same cycle, for a value below `multiples` times q."""
    size = 1 << field.width
    cases = [(index, k * q) for index, q in enumerate(field.primes) for k in range(1, multiples)]
    correction = Signal(range(max(-multiple % size for _, multiple in cases) + 1))
    for index, multiple in cases:
        with m.If((prime == index) & _at_least(value, multiple)):
            m.d.comb += correction.eq(-multiple % size)
    return (value + correction)[: field.width]


def modulus(field: Field, prime: Value) -> Value:
    """The chosen q."""
    return Value.cast(Array(field.primes)[prime])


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
    `trace` holds the value before and after each of `folds`, for the proofs.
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
        self.trace = [self.i] + [
            Signal(max(fold.bounds).bit_length(), reset_less=True, name=f"fold{index}")
            for index, fold in enumerate(self.folds)
        ]
        self.registered = [(len(self.folds) - index) % 2 == 1 for index in range(len(self.folds))]

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        prime = delayed(m, self.prime)

        for index, fold in enumerate(self.folds):
            value, end = self.trace[index], fold.cut + fold.size
            entries = [entry for table in fold.tables for entry in table]
            residue = Signal(range(max(entries) + 1), name=f"residue{index}")
            m.d.comb += residue.eq(Array(entries)[Cat(value[fold.cut : end], prime)])
            rest = value[: fold.cut]
            if len(value) > end:  # Of a wider prime, which is done with folding.
                rest = Cat(rest, Const(0, fold.size), value[end:])
            domain = m.d.sync if self.registered[index] else m.d.comb
            domain += self.trace[index + 1].eq(rest + residue)

        m.d.comb += self.o.eq(delayed(m, wrap(m, self._field, prime, self.trace[-1])))
        return m
