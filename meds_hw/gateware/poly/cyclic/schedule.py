"""The order of a product's work: its chunks, their passes, and a pass's words."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.counters import Tokens
from meds_hw.gateware.poly.cyclic.geometry import BEAT_BITS, CyclicGeometry, beats
from meds_hw.gateware.probes import expose
from meds_hw.gateware.program.constants import Constants


class PassSchedule(wiring.Component):
    """Takes a step in each cycle with `reading` high. It never sees a position.

    A chunk has a pass for each `row` up to `last_row`. A pass has a step for each of the chunk's
    words, which `term` describes, and one before them that fills the shifters. `chunk` is the
    chunk's first word, and `origin` counts on from the same word of the stored factor.

    A last pass waits until at most one chunk has still to leave. `delivered` pulses as one does.
    """

    select: Signal
    job: Any
    last_row: Signal
    delivered: Signal
    reading: Signal
    row: Signal
    chunk: Signal
    origin: Signal
    term: Any
    idle: Signal

    def __init__(self, geometry: CyclicGeometry) -> None:
        self._geometry = geometry
        super().__init__(
            {
                "select": In(geometry.select),
                "job": In(stream.Signature(geometry.job)),
                "last_row": In(range(geometry.max_passes)),
                "delivered": In(1),
                "reading": Out(1),
                "row": Out(range(geometry.max_passes)),
                "chunk": Out(range(geometry.max_words)),
                "origin": Out(range(geometry.depth)),
                "term": Out(geometry.term),
                "idle": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, g, job, term = Module(), self._geometry, self.job, self.term
        constant = Constants(m, g.lengths, self.select)
        room = Tokens(m, 2, name="room")

        busy, filling = Signal(), Signal(init=1)
        asked, start = Signal.like(job.payload.words), Signal.like(self.origin)
        beats_left = Signal.like(asked)  # from the chunk's start, less one
        index = Signal.like(term.index)
        last_pass = self.row == self.last_row
        ends_product = index == beats_left[g.beat_bits :]
        ends_pass = ~filling & (ends_product | (index == g.chunk_words - 1))

        m.d.comb += [
            job.ready.eq(~busy),
            self.idle.eq(~busy & room.level.all()),
            self.reading.eq(busy & ~(filling & last_pass & ~room.any)),
            room.take.eq(self.reading & filling & last_pass),
            room.put.eq(self.delivered),
        ]
        with m.If(~busy & job.valid):
            m.d.sync += [busy.eq(1), asked.eq(job.payload.words), self.chunk.eq(0)]
            m.d.sync += [start.eq(job.payload.base), beats_left.eq(job.payload.words - 1)]
        with m.If(filling):
            m.d.sync += filling.eq(~self.reading)
        with m.Elif(~ends_pass):
            m.d.sync += index.eq(index + 1)
        with m.Else():
            m.d.sync += [filling.eq(1), index.eq(0), self.row.eq(Mux(last_pass, 0, self.row + 1))]
            with m.If(last_pass):
                m.d.sync += [
                    busy.eq(~ends_product),
                    self.chunk.eq(self.chunk + g.chunk_words),
                    start.eq(start + g.chunk_words),
                    beats_left.eq(beats_left - g.chunk_words * g.word_beats),
                ]

        reaches_n = asked == constant(lambda n: beats(n) if n % BEAT_BITS else 0)
        m.d.comb += [
            self.origin.eq(start + index + ~filling),
            term.valid.eq(~filling),
            term.first_pass.eq(self.row == 0),
            term.last_pass.eq(last_pass),
            term.index.eq(index),
            term.label.last_beat.eq(Mux(ends_product, beats_left, -1)),
            term.label.cut.eq(~filling & ends_product & reaches_n),
            term.label.ends_chunk.eq(ends_pass),
        ]
        expose(self, room=room.level, start=start, beats_left=beats_left)
        return m
