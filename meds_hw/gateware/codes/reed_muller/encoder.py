"""A duplicated Reed–Muller encoder."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codes.reed_muller.code import BYTE, WORD, ReedMullerCode, common_mask
from meds_hw.gateware.counters import Counter
from meds_hw.gateware.program.constants import Constants


class ReedMullerEncoder(wiring.Component):
    """Takes bytes on `i`, and gives their blocks on `o`, at a word per clock with no gaps.

    The code is `codes[select]`. `select` is steady from 4 cycles before a byte until its block has
    left. A block begins in the cycle after its byte. Any stall is harmless.
    """

    select: Signal
    i: Any
    o: Any

    def __init__(self, codes: Sequence[ReedMullerCode]) -> None:
        self._codes, self._mask = tuple(codes), common_mask(codes)
        ports = {"i": In(stream.Signature(BYTE)), "o": Out(stream.Signature(WORD))}
        super().__init__({"select": In(range(len(codes)))} | ports)

    def elaborate(self, platform: Any) -> Module:
        m, i, o = Module(), self.i, self.o
        limit = Constants(m, self._codes, self.select)(lambda code: code.words - 1)
        word = Counter(m, o.valid & o.ready, limit, name="word")

        # Bits 0 to 5 act within a word. Bit 6 inverts every other word, and bit 7 all.
        within, alternates, inverted = Signal(6), Signal(), Signal()
        m.d.comb += i.ready.eq(~o.valid | word.last & o.ready)
        with m.If(i.ready):
            first = i.payload[7] ^ (i.payload[6] & (self._mask >= WORD))
            m.d.sync += [o.valid.eq(i.valid), Cat(within, alternates).eq(i.payload)]
            m.d.sync += inverted.eq(first)
        with m.Elif(o.ready):
            m.d.sync += inverted.eq(inverted ^ alternates)
        m.d.comb += o.payload.eq(
            Cat(inverted ^ (within & (j ^ self._mask)).xor() for j in range(WORD))
        )
        return m
