"""From candidates to numbers below n, in DSPs. Both units take new inputs in every cycle."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.hqc.sampler.cutter import KEY_BITS, NOISE_BITS
from meds_hw.gateware.probes import expose
from meds_hw.gateware.program.constants import Constants

_LOW = 16
"""The bits of a wide factor that go to the first of two DSPs."""

_PRODUCT_CYCLES = 3


def _product_above(m: Module, shift: int, wide: Value, narrow: Value, plus: Any = None) -> Value:
    """⌊`wide`·`narrow` / 2^`shift`⌋ + `plus`, `_PRODUCT_CYCLES` later. The factors are registers.

    `plus` shares an addend with the low product, so that must stay below 2^`shift`.
    """
    carried = delayed(m, wide[:_LOW] * narrow)[_LOW:]
    if plus is not None:
        padded = Signal(shift - _LOW)
        m.d.comb += padded.eq(carried)
        carried = Cat(padded, delayed(m, plus))
    high = delayed(m, delayed(m, wide[_LOW:]) * delayed(m, narrow))
    return delayed(m, high + delayed(m, carried))[shift - _LOW :]


class Remainder(wiring.Component):
    """`o` is `i` mod n, `latency` cycles later, where n = `lengths[select]`.

    `fair` comes with it, and says that `i` is below the largest multiple of n up to 2^24.
    """

    latency = _PRODUCT_CYCLES + 4

    select: Signal
    i: Signal
    o: Signal
    fair: Signal

    def __init__(self, lengths: Sequence[int]) -> None:
        self._lengths = lengths
        inputs = {"select": In(range(len(lengths))), "i": In(KEY_BITS)}
        super().__init__(inputs | {"o": Out(range(max(lengths))), "fair": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        constant = Constants(m, self._lengths, self.select)
        width = len(self.o)

        # Rounded up, the reciprocal adds less than 1/n to i/n, so the quotient is exact.
        shift = KEY_BITS + width
        reciprocal = Signal(range((1 << shift) // min(self._lengths) + 2))
        m.d.comb += reciprocal.eq(constant(lambda n: -(-(1 << shift) // n)))
        candidate = delayed(m, self.i)
        quotient = _product_above(m, shift, reciprocal, candidate)
        quotient = delayed(m, quotient[: ((1 << KEY_BITS) // min(self._lengths)).bit_length()])

        multiple = delayed(m, (quotient * constant(lambda n: -n % (1 << width)))[:width])
        low_bits = delayed(m, candidate[:width], _PRODUCT_CYCLES + 2)
        m.d.comb += [
            self.o.eq(delayed(m, (multiple + low_bits)[:width])),
            self.fair.eq(delayed(m, quotient != constant(lambda n: (1 << KEY_BITS) // n), 2)),
        ]
        expose(self, quotient=quotient)
        return m


class Scaler(wiring.Component):
    """`o` is `index` + ⌊`i`·(n − `index`) / 2^32⌋, `latency` cycles later.

    n = `lengths[select]` has at most 16 bits, and `index` is below it.
    """

    latency = _PRODUCT_CYCLES + 1

    select: Signal
    i: Signal
    index: Signal
    o: Signal

    def __init__(self, lengths: Sequence[int], max_weight: int) -> None:
        self._lengths = lengths
        inputs = {"select": In(range(len(lengths))), "i": In(NOISE_BITS)}
        super().__init__(inputs | {"index": In(range(max_weight)), "o": Out(range(max(lengths)))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        n = Constants(m, self._lengths, self.select)(int)
        span = delayed(m, (n - self.index)[: len(n)])
        candidate, index = delayed(m, self.i), delayed(m, self.index)
        m.d.comb += self.o.eq(_product_above(m, NOISE_BITS, candidate, span, index))
        return m
