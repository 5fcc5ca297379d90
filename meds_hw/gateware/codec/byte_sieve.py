"""Rejection sampling of bytes, a word per clock."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.dense.layouts import LANES, Layouts
from meds_hw.gateware.codec.dense.sieve import Sieve
from meds_hw.gateware.payloads import BEAT
from meds_hw.gateware.probes import expose


class ByteSieve(wiring.Component):
    """While `rejects` is high, drops the bytes from `limit` up, and closes the gaps.

    `i` carries strings of whole words, which may be endless. `o` gives each string's kept bytes in
    order, as whole words, and then a `last` word: the 0 to 7 bytes that remain, and garbage.

    `short` is high for a cycle if a string has kept fewer than `wanted` bytes, at the latest when
    its `last` word is on offer. `wanted` is at most `max_wanted`. It and `rejects` must be steady
    from the cycle before a string until that string has left.

    It takes a word per clock, and pauses for a cycle after each string. A word is on offer three
    cycles after the one that completes it. `i.ready` and `o` are one LUT after registers.
    """

    rejects: Signal
    wanted: Signal
    short: Signal
    i: Any
    o: Any

    def __init__(self, limit: int, max_wanted: int) -> None:
        if not 128 < limit < 256:
            raise ValueError(f"the limit must be from 129 to 255, not {limit}")
        self._limit, self._max_wanted = limit, max_wanted
        super().__init__(
            {
                "rejects": In(1),
                "wanted": In(range(max_wanted + 1)),
                "short": Out(1),
                "i": In(stream.Signature(BEAT)),
                "o": Out(stream.Signature(BEAT)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        layouts = Layouts((self._limit,), max_bytes=LANES, max_length=LANES, max_rows=1, tag=0)
        m.submodules.sieve = sieve = Sieve(layouts)
        batch, run = sieve.i.payload, sieve.o.payload

        ending = Signal()  # A batch that keeps all its garbage pushes out the string's remainder.
        with m.If(sieve.i.ready):
            m.d.sync += ending.eq(~ending & self.i.valid & self.i.payload.last)
        m.d.comb += [
            self.i.ready.eq(sieve.i.ready & ~ending),
            sieve.i.valid.eq(self.i.valid | ending),
            batch.data.eq(self.i.payload.data),
            batch.label.rejects.eq(self.rejects & ~ending),
            batch.label.end.eq(ending),
            self.o.valid.eq(sieve.o.valid),
            self.o.payload.data.eq(run.entries),
            self.o.payload.last.eq(run.end),
            sieve.o.ready.eq(self.o.ready),
        ]

        tally, kept, enough = sieve.tally, Signal(range(self._max_wanted + LANES)), Signal()
        plenty = enough | (kept >= self.wanted)
        ends = tally.valid & tally.end
        m.d.sync += [enough.eq(plenty), self.short.eq(ends & ~plenty)]
        with m.If(ends):
            m.d.sync += [kept.eq(0), enough.eq(0)]
        with m.Elif(tally.valid):
            m.d.sync += kept.eq(kept + tally.kept)
        expose(self, sieve=sieve, ending=ending, kept=kept, enough=enough)
        return m
