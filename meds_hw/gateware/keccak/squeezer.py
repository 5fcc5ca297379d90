"""From the blocks that a sponge gives to words."""

from functools import reduce
from operator import or_
from typing import Any

from amaranth import Cat, Module, Mux, ResetInserter, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.skid import SkidBuffer
from meds_hw.gateware.keccak.permutation import block_signature
from meds_hw.gateware.keccak.round import LANE
from meds_hw.gateware.select import select


class Squeezer(wiring.Component):
    """Gives the lanes of each block of `i` to `o`, a word per clock.

    With `words=None` it takes each block into a buffer, so that the next can be computed
    meanwhile. Otherwise it gives the first `words` lanes of the first block, which it reads in
    place and never takes. `clear` starts over from any state.
    """

    clear: Signal
    i: Any
    o: Any

    def __init__(self, lanes: int, words: int | None) -> None:
        self._words = words
        super().__init__(
            {"clear": In(1), "i": In(block_signature(lanes)), "o": Out(stream.Signature(LANE))}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        spent = Signal(init=self._words is None)

        if self._words is None:
            lanes = [
                Signal(LANE, name=f"lane{k}", reset_less=True) for k in range(len(self.i.lanes))
            ]
            available = ~spent
            m.d.comb += self.i.ready.eq(spent)
            # A spent buffer follows `i` in every cycle, which also erases it along with its source.
            with m.If(spent):
                m.d.sync += [lane.eq(port) for lane, port in zip(lanes, self.i.lanes, strict=True)]
                m.d.sync += spent.eq(~self.i.valid)
        else:
            lanes = self.i.lanes[: self._words]
            available = ~spent & self.i.valid

        # A LUT picks one of four lanes, into a register whose reset input zeroes it unless its
        # group is the one wanted. One more LUT then joins the groups.
        index = Signal(range(max(len(lanes), 4)))
        groups = [lanes[first : first + 4] for first in range(0, len(lanes), 4)]
        picks = [Signal(LANE, name=f"pick{k}", reset_less=True) for k in range(len(groups))]

        # The picks lie all over the state, too far from the reader for its `ready` or its logic.
        output = SkidBuffer(LANE)
        m.submodules.output = ResetInserter(self.clear)(output)
        wiring.connect(m, output.o, wiring.flipped(self.o))
        m.d.comb += output.i.payload.eq(reduce(or_, picks))
        with m.If(output.i.ready):
            for number, (pick, group) in enumerate(zip(picks, groups, strict=True)):
                m.d.sync += pick.eq(Mux(available & (index[2:] == number), select(index, group), 0))
            m.d.sync += output.i.valid.eq(available)
            with m.If(available & (index == len(lanes) - 1)):
                m.d.sync += [index.eq(0), spent.eq(1)]
            with m.Elif(available):
                m.d.sync += index.eq(index + 1)

        with m.If(self.clear):
            m.d.sync += [Cat(index, output.i.valid).eq(0), spent.eq(spent.init)]
        return m
