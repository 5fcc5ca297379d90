"""Multiples of the identity matrix."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.field.field import Field


class Diagonal(wiring.Component):
    """Gives the n×n matrix with `value` on its diagonal, a pair per clock.

    `restart` goes back to the first pair. `value` and `n` must hold while a matrix is taken.
    """

    n: Signal
    value: Signal
    restart: Signal
    o: Any

    def __init__(self, field: Field, max_n: int) -> None:
        super().__init__(
            {
                "n": In(range(max_n + 1)),
                "value": In(field.width),
                "restart": In(1),
                "o": Out(stream.Signature(field.pair)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        gap = Signal.like(self.n)  # the entries before the next diagonal one, which are n + 1 apart
        m.d.comb += self.o.valid.eq(1)
        m.d.comb += [self.o.payload[k].eq(Mux(gap == k, self.value, 0)) for k in range(2)]
        with m.If(self.restart):
            m.d.sync += gap.eq(0)
        with m.Elif(self.o.ready):
            m.d.sync += gap.eq(Mux(gap == 0, self.n - 1, Mux(gap == 1, self.n, gap - 2)))
        return m
