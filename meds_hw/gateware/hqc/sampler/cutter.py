"""From words to candidates of three or four bytes."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.widths import WORD
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.select import select
from meds_hw.schemes.hqc.sets import KEY_CANDIDATE_BYTES, NOISE_CANDIDATE_BYTES

KEY_BITS, NOISE_BITS = 8 * KEY_CANDIDATE_BYTES, 8 * NOISE_CANDIDATE_BYTES
"""The sizes of the two kinds of candidate."""


class CandidateCutter(wiring.Component):
    """Cuts the words of `i` into candidates: for noise vectors if `noise`, or else for keys.

    While `wanted` is high, it `cuts` one in each cycle, unless that needs a word and there is none.
    The candidate is on `o` `latency` cycles later. No word is read before it is needed.
    """

    latency = 2

    noise: Signal
    wanted: Signal
    cuts: Signal
    i: Any
    o: Any

    def __init__(self) -> None:
        super().__init__(
            {
                "noise": In(1),
                "wanted": In(1),
                "cuts": Out(1),
                "i": In(stream.Signature(WORD)),
                "o": Out(data.StructLayout({"key": KEY_BITS, "noise": NOISE_BITS})),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        window = Signal(16 + WORD)  # the newest word, and below it two bytes of the one before
        end = Signal(3, init=7)  # the byte of that word in which the newest candidate ends
        needs_word = Signal(init=1)
        size = Mux(self.noise, NOISE_CANDIDATE_BYTES, KEY_CANDIDATE_BYTES)

        m.d.comb += [
            self.i.ready.eq(self.wanted & needs_word),
            self.cuts.eq(self.wanted & (self.i.valid | ~needs_word)),
        ]
        with m.If(self.i.valid & self.i.ready):
            m.d.sync += window.eq(Cat(window[WORD:], self.i.payload))
        with m.If(self.cuts):
            next_end = (end + size)[: len(end)]
            m.d.sync += [end.eq(next_end), needs_word.eq(next_end + size >= WORD // 8)]

        # The four bytes up to the next odd one hold a candidate of either kind.
        choices = [window[low : low + NOISE_BITS] for low in range(0, WORD, 16)]
        chosen = delayed(m, select(end[1:], choices))
        m.d.comb += [
            self.o.noise.eq(chosen),
            self.o.key.eq(Mux(delayed(m, end[0]), chosen[8:], chosen)),
        ]
        return m
