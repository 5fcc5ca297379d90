"""A lane's other work: an XOF's raw stream, or the matrix H."""

from collections.abc import Sequence
from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.cutter import Cutter
from meds_hw.gateware.probes import expose
from meds_hw.gateware.program.constants import Constants
from meds_hw.gateware.streams import link
from meds_hw.protocol import WORD_BYTES, words
from meds_hw.schemes.sdith.sets import SdithSet

XOF_JOB = data.StructLayout({"matrix": 1})


class PlainXof(wiring.Component):
    """Is `active` from a `job` until a `stop`, and meanwhile passes words from `i` to `o`.

    For a `matrix` it starts each row in a new word, and gives nothing after the last row. The
    lane is to take an endless job when this `starts`, and to drop it on `clear`.
    """

    select: Signal
    stop: Signal
    starts: Signal
    active: Signal
    raw: Signal
    clear: Signal
    job: Any
    i: Any
    o: Any

    def __init__(self, sets: Sequence[SdithSet]) -> None:
        self._sets = sets
        word = stream.Signature(8 * WORD_BYTES)
        super().__init__(
            {
                "select": In(range(len(sets))),
                "stop": In(1),
                **dict.fromkeys(("starts", "active", "raw", "clear"), Out(1)),
                "job": In(stream.Signature(XOF_JOB)),
                "i": In(word),
                "o": Out(word),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        constants = Constants(m, self._sets, self.select)
        begins = self.job.valid & ~self.active
        m.d.comb += self.job.ready.eq(~self.active)
        m.d.sync += [self.starts.eq(begins), self.clear.eq(self.stop & self.active & ~self.clear)]
        with m.If(begins):
            m.d.sync += [self.active.eq(1), self.raw.eq(~self.job.payload.matrix)]
        with m.If(self.clear):
            m.d.sync += [self.active.eq(0), self.raw.eq(0)]

        # The raw stream passes as records of one word.
        sizes = list(dict.fromkeys([WORD_BYTES, *(params.m - params.k for params in self._sets)]))
        m.submodules.cutter = cutter = Cutter(WORD_BYTES, WORD_BYTES, sizes)
        row = constants(lambda params: sizes.index(params.m - params.k))
        m.d.comb += [cutter.select.eq(Mux(self.raw, 0, row)), cutter.clear.eq(self.clear)]
        link(m, self.i, cutter.i)

        last = constants(lambda params: params.k * words(params.m - params.k) - 1)
        given, complete = Signal(len(last)), Signal()
        link(m, cutter.o, self.o, ~complete)
        with m.If(~self.active):
            m.d.sync += [given.eq(0), complete.eq(0)]
        with m.Elif(self.o.valid & self.o.ready):
            m.d.sync += [given.eq(given + 1), complete.eq(~self.raw & (given == last))]
        expose(self, cutter=cutter)
        return m
