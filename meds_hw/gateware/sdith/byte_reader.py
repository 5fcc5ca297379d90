"""Reads bytes from anywhere in the heap."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.storage.heap import ReaderSignature
from meds_hw.protocol import WORD_BYTES


class ByteReader(wiring.Component):
    """Each `job` gives `count` bytes, one per clock, from `offset` bytes past the word `base`."""

    job: Any
    reader: Any
    o: Any

    def __init__(self, depth: int, max_offset: int, max_count: int) -> None:
        job = {"base": range(depth), "offset": range(max_offset + 1), "count": range(max_count + 1)}
        super().__init__(
            {
                "job": In(stream.Signature(data.StructLayout(job))),
                "reader": In(ReaderSignature(64, depth)),
                "o": Out(stream.Signature(8)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        given, reading, word = self.job.payload, self.reader.job, self.reader.o
        left, lane, busy = Signal.like(given.count), Signal(range(WORD_BYTES)), Signal()
        final = Signal()
        free = ~self.o.valid | self.o.ready
        m.d.comb += [
            self.job.ready.eq(~busy & ~self.o.valid),
            word.ready.eq(free & (final | (lane == WORD_BYTES - 1))),
        ]
        with m.If(free):
            m.d.sync += [
                self.o.valid.eq(word.valid),
                self.o.payload.eq(word.payload.data.word_select(lane, 8)),
            ]
        with m.If(free & word.valid):
            m.d.sync += [left.eq(left - 1), final.eq(left == 2), lane.eq(lane + 1), busy.eq(~final)]

        # The heap's reader is free whenever a job comes, since the last one's words have all left.
        m.d.sync += reading.valid.eq(self.job.ready & self.job.valid)
        with m.If(self.job.ready):
            first = given.offset[: len(lane)]
            m.d.sync += [
                busy.eq(self.job.valid),
                left.eq(given.count),
                final.eq(given.count == 1),
                lane.eq(first),
                reading.payload.slot.eq(given.base + (given.offset >> len(lane))),
                reading.payload.count.eq((given.count + (first + WORD_BYTES - 1)) >> len(lane)),
            ]
        return m
