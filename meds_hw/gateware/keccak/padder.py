"""From a byte string to the padded blocks that a sponge absorbs."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.keccak.modes import Mode
from meds_hw.gateware.keccak.permutation import block_signature
from meds_hw.gateware.keccak.round import LANE
from meds_hw.gateware.payloads import BYTES
from meds_hw.gateware.probes import expose
from meds_hw.gateware.select import select


class Padder(wiring.Component):
    """Gathers one byte string into blocks, and pads it, in one of `modes`.

    `mode` is read along with the first word, and `held_mode` then keeps it. The lanes past that
    mode's rate are zero. Its suffix follows the string, and the second 1 of pad10*1 ends the `last`
    block. The zeros between them take no time.

    `i` takes a word per clock, pausing for a cycle after each block, and nothing after its `last`
    word. `clear` starts over from any state, and drops a word that is taken in the same cycle.
    """

    clear: Signal
    mode: Signal
    held_mode: Signal
    i: Any
    o: Any

    def __init__(self, modes: Sequence[Mode]) -> None:
        self._modes = modes
        super().__init__(
            {
                "clear": In(1),
                "mode": In(range(len(modes))),
                "held_mode": Out(range(len(modes))),
                "i": In(stream.Signature(BYTES)),
                "o": Out(block_signature(max(mode.lanes for mode in modes))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        beat, full = self.i.payload, self.o.valid
        mode = self._hold_mode(m)
        suffix = select(mode, [each.suffix or 0 for each in self._modes])
        needs_word = beat.size[3]  # for the suffix, after this one
        if any(each.suffix is None for each in self._modes):
            needs_word &= select(mode, [each.suffix is not None for each in self._modes])

        word = Signal(LANE, reset_less=True)
        has_word = Signal()
        has_suffix = Signal()
        ended = Signal()
        suffix_due = Signal()
        with m.If(~has_word | ~full):
            with m.If(ended):
                m.d.sync += [
                    word.eq(suffix),
                    has_word.eq(suffix_due),
                    has_suffix.eq(1),
                    suffix_due.eq(0),
                ]
            with m.Else():
                placed_suffix = Mux(beat.last, suffix << Cat(0, 0, 0, beat.size), 0)
                m.d.comb += self.i.ready.eq(1)
                m.d.sync += [
                    word.eq(beat.data | placed_suffix),
                    has_word.eq(self.i.valid),
                    has_suffix.eq(beat.last & ~needs_word),
                    suffix_due.eq(needs_word),
                    ended.eq(self.i.valid & beat.last),
                ]

        # One-hot, and zero while the block is full. The lane it points to copies `word` in every
        # cycle, so it holds a true word when the pointer moves on.
        pointer = Signal(len(self.o.lanes), init=1)
        block_lengths = {mode.lanes for mode in self._modes}
        padded_lengths = {mode.lanes for mode in self._modes if mode.suffix}
        taken = full & self.o.ready
        with m.If(taken):
            m.d.sync += [pointer.eq(1), full.eq(0)]
        with m.Elif(has_word & ~full):
            at_end = [pointer[mode.lanes - 1] for mode in self._modes]
            m.d.sync += [
                pointer.eq(Mux(has_suffix, 0, pointer << 1)),
                full.eq(has_suffix | select(self.held_mode, at_end)),
                self.o.last.eq(has_suffix),
            ]
            for end in sorted(block_lengths - {len(pointer)}):
                with m.If(self._if_block_has(end, 1)):
                    m.d.sync += pointer[end].eq(0)

        # The lanes need no reset of their own: `erase` is high throughout one.
        erase = Signal(init=1)
        m.d.sync += erase.eq(self.clear)
        lanes = [Signal(LANE, name=f"lane{k}", reset_less=True) for k in range(len(pointer))]
        for index, (lane, port) in enumerate(zip(lanes, self.o.lanes, strict=True)):
            with m.If(erase | taken):
                m.d.sync += lane.eq(0)
            with m.Elif(pointer[index]):
                m.d.sync += lane.eq(word)
            closing = self._if_block_has(index + 1, self.o.last) << LANE - 1
            m.d.comb += port.eq(lane | closing if index + 1 in padded_lengths else lane)

        with m.If(self.clear):
            m.d.sync += [Cat(has_word, ended, full).eq(0), pointer.eq(1)]
        expose(self, word=word, has_word=has_word, has_suffix=has_suffix, suffix_due=suffix_due)
        expose(self, ended=ended, pointer=pointer, erase=erase, lanes=lanes)
        return m

    def _hold_mode(self, m: Module) -> Value:
        """Drive `held_mode`, and give the mode of the word on `i`."""
        if len(self._modes) == 1:
            return self.mode
        started = Signal()
        with m.If(~started):
            m.d.sync += [started.eq(self.i.valid), self.held_mode.eq(self.mode)]
        with m.If(self.clear):
            m.d.sync += started.eq(0)
        expose(self, started=started)
        return Mux(started, self.held_mode, self.mode)

    def _if_block_has(self, lanes: int, value: Value | int) -> Value:
        """`value` in the modes whose blocks have so many lanes, and zero in the others."""
        return select(self.held_mode, [value if mode.lanes == lanes else 0 for mode in self._modes])
