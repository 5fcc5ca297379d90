"""From candidates to numbers below n, in DSPs. Both units take new inputs in every cycle."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.hqc.sampler.cutter import KEY_BITS, NOISE_BITS
from meds_hw.gateware.probes import expose
from meds_hw.gateware.program.constants import Constants

LENGTH_BITS = 16
"""The most bits that n may have."""

_DSP_BITS = 17
"""The most bits of an unsigned factor at a DSP's narrower port."""

_PRODUCT_CYCLES = 3


def _long_product(m: Module, wide: Value, narrow: Value, cut: int, above: Any = None) -> Value:
    """⌊`wide`·`narrow` / 2^`cut`⌋ in two DSPs, `_PRODUCT_CYCLES` later. The factors are registers.

    `above` is added too, shifted up by `LENGTH_BITS`. `narrow` must then be no wider than that.
    """
    carried = delayed(m, wide[:cut] * narrow)[cut:]
    if above is not None:
        carried = Cat(carried, Const(0, LENGTH_BITS - len(carried)), delayed(m, above))
    high = delayed(m, delayed(m, wide[cut:]) * delayed(m, narrow))
    return delayed(m, high + delayed(m, carried))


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
        reciprocal = constant(lambda n: -(-(1 << shift) // n))
        candidate = delayed(m, self.i)
        quotient = _long_product(m, reciprocal, candidate, _DSP_BITS)[shift - _DSP_BITS :]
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

    n = `lengths[select]` has at most `LENGTH_BITS` bits, and `index` is below it.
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
        product = _long_product(m, candidate, span, NOISE_BITS - LENGTH_BITS, above=index)
        m.d.comb += self.o.eq(product[LENGTH_BITS:])
        return m
