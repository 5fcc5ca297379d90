"""Packs vectors from the store into the words of a response."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.probes import expose
from meds_hw.gateware.select import select
from meds_hw.protocol import WORD_BYTES


class VectorPacker(wiring.Component):
    """For each `job`, joins `records` of `length` bytes, and pads the last word of `o` with zeros.

    A record is the first bytes of as many wide words of `i` as it needs. `i.ready` is a register:
    it takes a word in the cycle after its last piece was read.
    """

    job: Any
    i: Any
    o: Any

    def __init__(self, word_bits: int, max_records: int) -> None:
        job = {"records": range(max_records + 1), "length": range(2 * word_bits // 8 + 1)}
        super().__init__(
            {
                "job": In(stream.Signature(data.StructLayout(job))),
                "i": In(stream.Signature(word_bits)),
                "o": Out(stream.Signature(64)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        piece, size, has_piece = Signal(64), Signal(range(WORD_BYTES + 1)), Signal()
        free = ~self.o.valid | self.o.ready
        fill = Signal(range(WORD_BYTES))  # the bytes that wait for their word to be completed
        flushes = self._read(m, piece, size, has_piece, free)

        waiting = Signal(64)
        turned = piece
        for bits, unit in ((fill[:2], 8), (fill[2:], 32)):
            turned = select(bits, [turned.rotate_left(unit * k) for k in range(1 << len(bits))])
        completes = (fill + size)[-2] & ~(flushes & (fill == 0))
        with m.If(free):
            m.d.sync += self.o.valid.eq(has_piece & completes)
            for index in range(WORD_BYTES):
                old, new = waiting.word_select(index, 8), turned.word_select(index, 8)
                m.d.sync += self.o.payload.word_select(index, 8).eq(Mux(index < fill, old, new))
                with m.If(has_piece & (completes | (index >= fill))):
                    m.d.sync += old.eq(new)
            with m.If(has_piece):
                m.d.sync += fill.eq(Mux(flushes, 0, fill + size))
        expose(self, fill=fill)
        return m

    def _read(self, m: Module, piece: Signal, size: Signal, has_piece: Signal, free: Any) -> Signal:
        """Cut the records into pieces, and end with a whole one of zeros, which `flushes`."""
        job, stripes = Signal.like(self.job.payload), len(self.i.payload) // 64
        left, stripe = Signal.like(job.length), Signal(range(stripes))
        reading, ending, flushes = Signal(), Signal(), Signal()
        reads = reading & self.i.valid & ~self.i.ready
        ends_record = left <= WORD_BYTES
        ends_word = ends_record | (stripe == stripes - 1)
        pieces = [self.i.payload.word_select(index, 64) for index in range(stripes)]

        m.d.comb += self.job.ready.eq(~Cat(reading, ending).any())
        m.d.sync += self.i.ready.eq(free & reads & ends_word)
        with m.If(self.job.ready):
            m.d.sync += [job.eq(self.job.payload), left.eq(self.job.payload.length)]
            m.d.sync += reading.eq(self.job.valid)
        with m.If(free):
            m.d.sync += [
                has_piece.eq(reads | ending),
                piece.eq(Mux(ending, 0, select(stripe, pieces))),
                size.eq(Mux(ends_record & ~ending, left, WORD_BYTES)),
                flushes.eq(ending),
                ending.eq(0),
            ]
            with m.If(reads):
                m.d.sync += [stripe.eq(Mux(ends_word, 0, stripe + 1)), left.eq(left - WORD_BYTES)]
                with m.If(ends_record):
                    m.d.sync += [left.eq(job.length), job.records.eq(job.records - 1)]
                    m.d.sync += [reading.eq(job.records != 1), ending.eq(job.records == 1)]
        return flushes
