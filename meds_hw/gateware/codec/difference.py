"""Whether two values differ, from the words of their XOR."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out


class Difference(wiring.Component):
    """`found` is high from two cycles after a word of `i` that is not zero, until reset.

    `i` is always ready, so the words' values affect no handshake.
    """

    i: Any
    found: Signal

    def __init__(self) -> None:
        super().__init__({"i": In(stream.Signature(64)), "found": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        nonzero = Signal(8)
        for index, flag in enumerate(nonzero):
            m.d.sync += flag.eq(self.i.valid & self.i.payload.word_select(index, 8).any())
        m.d.sync += self.found.eq(self.found | nonzero.any())
        m.d.comb += self.i.ready.eq(1)
        return m
