"""The Hadamard transform of a block, a few points in each cycle."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codes.reed_muller.code import LENGTH, ReedMullerCode
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.probes import expose
from meds_hw.gateware.select import select


class Hadamard(wiring.Component):
    """Point a is Σ ±(counts[j] − copies / 2) over all j, with a minus where a AND j has odd parity.

    `halves` gives the points from `phase`·points up, `latency` cycles later, but for the last
    butterfly: points 2i and 2i + 1 are the sum and the difference of halves 2i and 2i + 1.

    A tree of adders for each lane first sums the counts that share it, with the signs that the
    phase gives them. Butterflies then combine the lanes.
    """

    select: Signal
    counts: Any
    phase: Signal
    halves: Any

    def __init__(self, codes: Sequence[ReedMullerCode], points: int) -> None:
        self._codes, self._points = tuple(codes), points
        most = max(code.copies for code in codes)
        self._count_bits = most.bit_length()
        self.latency = (LENGTH - 1).bit_length()
        half = signed((most * LENGTH // 4).bit_length() + 1)
        super().__init__(
            {
                "select": In(range(len(codes))),
                "counts": In(data.ArrayLayout(self._count_bits, LENGTH)),
                "phase": In(range(LENGTH // points)),
                "halves": Out(data.ArrayLayout(half, points)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        # A complement stands in for a negation, so these sums have no sign and need no carry in.
        # Each is taken before the register, where the LUTs have inputs to spare.
        first, *later = reversed(self.phase)
        sums, levels = _complemented(list(self.counts), first), []
        for level, minus in enumerate([*later, None]):
            half = len(sums) // 2
            sums = [x + y for x, y in zip(sums[:half], sums[half:], strict=True)]
            if minus is not None:
                sums = _complemented(sums, delayed(m, minus, level))
            sums = [delayed(m, total) for total in sums]
            levels.append(sums)

        for bit in range(1, (self._points - 1).bit_length()):
            others = [sums[lane ^ 1 << bit] for lane in range(self._points)]
            sums = [
                delayed(m, _butterfly(own, other, lane >> bit & 1))
                for lane, (own, other) in enumerate(zip(sums, others, strict=True))
            ]
            levels.append(sums)

        # All lanes were off by the same, which cancels in every half but the first two.
        phases = range(LENGTH // self._points)
        offsets = [self._offset(code, phase) for code in self._codes for phase in phases]
        place = Cat(delayed(m, self.phase, self.latency - 2), delayed(m, self.select))
        offset = delayed(m, select(place, offsets))
        exact = [total - offset for total in sums[:2]] + sums[2:]
        for half, total in zip(self.halves, exact, strict=True):
            register = Signal(half.shape(), reset_less=True, name="half")
            m.d.sync += register.eq(total)
            m.d.comb += half.eq(register)
        expose(self, levels=levels, exact=exact)
        return m

    def _offset(self, code: ReedMullerCode, phase: int) -> int:
        """What the first two halves would come to if every count were half of the copies."""
        doubled = code.copies
        for level, bit in enumerate(reversed(range(len(self.phase)))):
            all_ones = (1 << self._count_bits + level) - 1
            doubled = 2 * (all_ones if phase >> bit & 1 else doubled)
        return doubled * self._points // 4


def _complemented(values: Sequence[Value], minus: Value) -> list[Value]:
    """With the upper half's bits inverted if `minus` is set."""
    half = len(values) // 2
    return [*values[:half], *(value ^ minus.replicate(len(value)) for value in values[half:])]


def _butterfly(own: Value, other: Value, subtracts: int) -> Value:
    return other - own if subtracts else other + own
