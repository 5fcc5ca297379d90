"""From the blocks that a sponge gives to words."""

from functools import reduce
from operator import or_
from typing import Any

from amaranth import Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.skid import SkidBuffer
from meds_hw.gateware.keccak.permutation import block_signature
from meds_hw.gateware.keccak.round import LANE
from meds_hw.gateware.payloads import BEAT
from meds_hw.gateware.probes import expose
from meds_hw.gateware.select import select


class Squeezer(wiring.Component):
    """Gives the first `words` lanes of each block of `i` to `o`, a word per clock.

    If `buffered`, it takes each block, so that the next can be computed meanwhile, and `i.ready`
    stays high until it gets one. Otherwise it reads the first block in place, and never takes it.
    `clear` starts over from any state.

    A buffer allows two more options. If `varying`, a block ends at the `last_lane` that comes with
    it. If it `marks_last`, `o` carries `BEAT`s, and the word that ends a `last` block is `last`.
    """

    clear: Signal
    last_lane: Signal
    i: Any
    o: Any

    def __init__(
        self,
        lanes: int,
        words: int,
        *,
        buffered: bool,
        varying: bool = False,
        marks_last: bool = False,
    ) -> None:
        self._words, self._buffered = words, buffered
        self._varying, self._marks_last = varying, marks_last
        super().__init__(
            {
                "clear": In(1),
                "last_lane": In(range(words)),
                "i": In(block_signature(lanes)),
                "o": Out(stream.Signature(BEAT if marks_last else LANE)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        spent = Signal(init=self._buffered)
        lanes = ports = self.i.lanes[: self._words]
        last_lane = Signal.like(self.last_lane) if self._varying else self._words - 1
        last_block = Signal()

        if self._buffered:
            lanes = [Signal(LANE, name=f"lane{k}", reset_less=True) for k in range(self._words)]
            available = ~spent
            m.d.comb += self.i.ready.eq(spent)
            # A spent buffer follows `i` in every cycle, which also erases it along with its source.
            with m.If(spent):
                m.d.sync += [lane.eq(port) for lane, port in zip(lanes, ports, strict=True)]
                m.d.sync += spent.eq(~self.i.valid)
                if isinstance(last_lane, Signal):
                    m.d.sync += last_lane.eq(self.last_lane)
                if self._marks_last:
                    m.d.sync += last_block.eq(self.i.last)
        else:
            available = ~spent & self.i.valid

        # A LUT picks one of four lanes, into a register whose reset input zeroes it unless its
        # group is the one wanted. One more LUT then joins the groups.
        index = Signal(range(max(len(lanes), 4)))
        groups = [lanes[first : first + 4] for first in range(0, len(lanes), 4)]
        picks = [Signal(LANE, name=f"pick{k}", reset_less=True) for k in range(len(groups))]

        # The picks lie all over the state, too far from the reader for its `ready` or its logic.
        output = SkidBuffer(self.o.payload.shape())
        m.submodules.output = ResetInserter(self.clear)(output)
        wiring.connect(m, output.o, wiring.flipped(self.o))
        m.d.comb += Value.cast(output.i.payload)[:LANE].eq(reduce(or_, picks))
        with m.If(output.i.ready):
            for number, (pick, group) in enumerate(zip(picks, groups, strict=True)):
                m.d.sync += pick.eq(Mux(available & (index[2:] == number), select(index, group), 0))
            m.d.sync += output.i.valid.eq(available)
            at_end = available & (index == last_lane)
            if self._marks_last:
                m.d.sync += output.i.payload.last.eq(at_end & last_block)
            with m.If(at_end):
                m.d.sync += [index.eq(0), spent.eq(1)]
            with m.Elif(available):
                m.d.sync += index.eq(index + 1)

        with m.If(self.clear):
            m.d.sync += [Cat(index, output.i.valid).eq(0), spent.eq(spent.init)]
        expose(self, spent=spent, lanes=lanes, last_lane=last_lane, last_block=last_block)
        expose(self, index=index, picks=picks, output=output)
        return m
