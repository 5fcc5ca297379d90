"""From a byte string to the padded blocks that a sponge absorbs."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.keccak.permutation import block_signature
from meds_hw.gateware.keccak.round import LANE
from meds_hw.gateware.payloads import BYTES


class Padder(wiring.Component):
    """Gathers one byte string into blocks of `lanes` words, and pads it.

    The byte `suffix` follows the string. It holds the domain's bits and the first 1 of pad10*1;
    the other 1 ends the `last` block. The zeros between them take no time.

    `i` takes a word per clock, pausing for a cycle after each block, and nothing after its `last`
    word. `clear` starts over from any state, and drops a word that is taken in the same cycle.
    """

    clear: Signal
    i: Any
    o: Any

    def __init__(self, lanes: int, suffix: int) -> None:
        self._suffix = suffix
        super().__init__(
            {"clear": In(1), "i": In(stream.Signature(BYTES)), "o": Out(block_signature(lanes))}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        beat, full = self.i.payload, self.o.valid

        word = Signal(LANE, reset_less=True)
        has_word = Signal()
        has_suffix = Signal()
        ended = Signal()
        suffix_due = Signal()
        with m.If(~has_word | ~full):
            with m.If(ended):
                m.d.sync += [
                    word.eq(self._suffix),
                    has_word.eq(suffix_due),
                    has_suffix.eq(1),
                    suffix_due.eq(0),
                ]
            with m.Else():
                suffix = Mux(beat.last, self._suffix << Cat(0, 0, 0, beat.size), 0)
                m.d.comb += self.i.ready.eq(1)
                m.d.sync += [
                    word.eq(beat.data | suffix),
                    has_word.eq(self.i.valid),
                    has_suffix.eq(beat.last & ~beat.size[3]),
                    suffix_due.eq(beat.size[3]),
                    ended.eq(self.i.valid & beat.last),
                ]

        # One-hot, and zero while the block is full. The lane it points to copies `word` in every
        # cycle, so it holds a true word when the pointer moves on.
        pointer = Signal(len(self.o.lanes), init=1)
        taken = full & self.o.ready
        with m.If(taken):
            m.d.sync += [pointer.eq(1), full.eq(0)]
        with m.Elif(has_word & ~full):
            m.d.sync += [
                pointer.eq(Mux(has_suffix, 0, pointer << 1)),
                full.eq(has_suffix | pointer[-1]),
                self.o.last.eq(has_suffix),
            ]

        # The lanes need no reset of their own: `erase` is high throughout one.
        erase = Signal(init=1)
        m.d.sync += erase.eq(self.clear)
        for index, port in enumerate(self.o.lanes):
            lane = Signal(LANE, name=f"lane{index}", reset_less=True)
            with m.If(erase | taken):
                m.d.sync += lane.eq(0)
            with m.Elif(pointer[index]):
                m.d.sync += lane.eq(word)
            closes = index == len(pointer) - 1
            m.d.comb += port.eq(lane | self.o.last << LANE - 1 if closes else lane)

        with m.If(self.clear):
            m.d.sync += [Cat(has_word, ended, full).eq(0), pointer.eq(1)]
        return m
