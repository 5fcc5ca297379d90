"""Joins words, bytes and pieces into the strings that go to the heap or to the host."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, enum, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.joiner import Joiner, piece_layout
from meds_hw.gateware.codec.pump import PUMPED
from meds_hw.gateware.select import select
from meds_hw.gateware.streams import link
from meds_hw.protocol import WORD_BYTES


class Unit(enum.Enum, shape=2):
    """What a job takes, and from which input."""

    WORDS = 0
    """Up to the `last`. One that is `short` holds `short_bytes` bytes."""
    PIECES = 1
    """Up to the `last`."""
    BYTES = 2
    """`count` of them."""


class StringPacker(wiring.Component):
    """Each `job` adds to a string. If it `ends` the string, the last word is padded with zeros.

    `job.ready` returns once every word that the job completes has left `o`.
    """

    job: Any
    short_bytes: Signal
    words: Any
    pieces: Any
    bytes: Any
    o: Any

    def __init__(self, max_count: int) -> None:
        job = data.StructLayout({"unit": Unit, "count": range(max_count + 1), "ends": 1})
        super().__init__(
            {
                "job": In(stream.Signature(job)),
                "short_bytes": In(range(WORD_BYTES + 1)),
                "words": In(stream.Signature(PUMPED)),
                "pieces": In(stream.Signature(piece_layout(WORD_BYTES))),
                "bytes": In(stream.Signature(8)),
                "o": Out(stream.Signature(64)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.joiner = joiner = Joiner(WORD_BYTES)
        link(m, joiner.o, self.o)
        job, taking, busy = Signal.like(self.job.payload), Signal(len(Unit)), Signal()
        inputs, unit = [self.words, self.pieces, self.bytes], job.unit.as_value()
        word, piece, out = self.words.payload, self.pieces.payload, joiner.i
        free = ~out.valid | out.ready
        arrives = taking.any() & select(unit, [each.valid for each in inputs])
        final = select(unit, [word.last, piece.last, job.count == 1])
        m.d.comb += [each.ready.eq(taking[k] & free) for k, each in enumerate(inputs)]
        m.d.comb += self.job.ready.eq(~busy)

        with m.If(free):
            low = select(unit, [word.data[:8], piece.data[:8], self.bytes.payload])
            sizes = [Mux(word.short, self.short_bytes, WORD_BYTES), piece.size, 1]
            m.d.sync += [
                out.valid.eq(arrives),
                out.payload.data.eq(select(unit, [word.data, piece.data])),
                out.payload.data[:8].eq(low),
                out.payload.size.eq(select(unit, sizes)),
                out.payload.last.eq(final & job.ends),
            ]
        with m.If(free & arrives):
            m.d.sync += [job.count.eq(job.count - 1), taking.eq(Mux(final, 0, taking))]
        m.d.sync += busy.eq(taking.any() | out.valid | ~out.ready | joiner.o.valid)
        with m.If(~busy):
            m.d.sync += [job.eq(self.job.payload), busy.eq(self.job.valid)]
            m.d.sync += taking.eq(self.job.valid << self.job.payload.unit.as_value())
        return m
