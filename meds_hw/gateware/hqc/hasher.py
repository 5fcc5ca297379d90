"""A sponge with what HQC's hashes need: a domain byte, and a vector in mid-string."""

from collections.abc import Sequence
from typing import Any

from amaranth import Module, Mux, ResetInserter, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.pump import PUMPED
from meds_hw.gateware.codec.skid import SkidBuffer
from meds_hw.gateware.keccak.modes import Mode
from meds_hw.gateware.keccak.sponge import Sponge
from meds_hw.gateware.probes import expose
from meds_hw.gateware.select import select
from meds_hw.protocol import WORD_BYTES


class Hasher(wiring.Component):
    """Hashes the words of `i`, up to the one marked `last`, into the endless stream `o`.

    `start` is always ready, and drops all that came before. `i` may begin two cycles later. It
    names one of `modes`, and with `has_domain` the byte `domain` follows the last word.

    Such a string may have one word that is marked `short`. That holds only `short_bytes[select]`
    bytes, from 1 to 7, with zeros above them, and the bytes that follow close up behind them.
    """

    select: Signal
    start: Any
    i: Any
    o: Any
    busy: Signal

    def __init__(self, modes: Sequence[Mode], short_bytes: Sequence[int]) -> None:
        self.modes, self._short_bytes = tuple(modes), short_bytes
        start = data.StructLayout({"mode": range(len(modes)), "has_domain": 1, "domain": 8})
        super().__init__(
            {
                "select": In(range(len(short_bytes))),
                "start": In(stream.Signature(start)),
                "i": In(stream.Signature(PUMPED)),
                "o": Out(stream.Signature(64)),
                "busy": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        clear, settings = Signal(), Signal.like(self.start.payload)
        m.d.sync += clear.eq(self.start.valid)
        with m.If(self.start.valid):
            m.d.sync += settings.eq(self.start.payload)

        m.submodules.sponge = sponge = Sponge(modes=self.modes)
        m.submodules.buffer = ResetInserter(clear)(buffer := SkidBuffer(PUMPED))
        m.submodules.joiner = ResetInserter(clear)(self._joiner(buffer.o, sponge.i, settings))
        wiring.connect(m, wiring.flipped(self.i), buffer.i)
        wiring.connect(m, sponge.o, wiring.flipped(self.o))
        m.d.comb += [
            self.start.ready.eq(1),
            self.busy.eq(sponge.busy),
            sponge.clear.eq(clear),
            sponge.mode.eq(settings.mode),
        ]
        expose(self, sponge=sponge, buffer=buffer, settings=settings)
        return m

    def _joiner(self, words: Any, out: Any, settings: Any) -> Module:
        m = Module()
        word, offsets = words.payload, [8 * count for count in self._short_bytes]
        shifted, ending = Signal(), Signal()  # after the short word, and after the last
        carry = Signal(max(offsets))  # the bytes that wait for the next word

        def behind_carry(value: Any) -> Any:
            return Mux(shifted, carry | select(self.select, [value << k for k in offsets]), value)

        free = ~out.valid | out.ready
        m.d.comb += words.ready.eq(free & ~ending)
        with m.If(free):
            size = Mux(shifted, select(self.select, [n + 1 for n in self._short_bytes]), 1)
            m.d.sync += [
                out.valid.eq(ending | words.valid & ~word.short),
                out.payload.data.eq(behind_carry(Mux(ending, settings.domain, word.data))),
                out.payload.size.eq(Mux(ending, size, WORD_BYTES)),
                out.payload.last.eq(ending | word.last & ~settings.has_domain),
                ending.eq(~ending & words.valid & word.last & settings.has_domain),
            ]
        with m.If(words.valid & words.ready):
            left_over = select(self.select, [word.data[64 - k :] for k in offsets])
            m.d.sync += carry.eq(Mux(word.short, word.data, left_over))
            m.d.sync += shifted.eq(shifted | word.short)
        expose(self, carry=carry, shifted=shifted, ending=ending)
        return m
