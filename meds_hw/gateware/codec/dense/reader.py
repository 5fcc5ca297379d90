"""From words to batches of candidates."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.dense.layouts import LANES, Layouts
from meds_hw.gateware.codec.dense.window import window
from meds_hw.gateware.codec.skid import SkidBuffer
from meds_hw.gateware.probes import expose


class BatchReader(wiring.Component):
    """Follows each `step` through the bytes of `i`, and takes a word only when it needs a byte.

    A batch has the step's bytes and then zeros, and an `end` has only zeros. A step takes a cycle,
    or two if it needs two words. `o.ready` enables all of `o`, so it should be a register.
    """

    step: Any
    i: Any
    o: Any

    def __init__(self, layouts: Layouts) -> None:
        self._layouts = layouts
        super().__init__(
            {
                "step": In(stream.Signature(layouts.step)),
                "i": In(stream.Signature(8 * LANES)),
                "o": Out(stream.Signature(layouts.batch)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        moves = self._moves(m)
        move, batch = moves.payload, self.o.payload
        previous: Any = Signal(data.ArrayLayout(8, LANES))
        current: Any = data.ArrayLayout(8, LANES)(self.i.payload)
        expose(self, previous=previous)

        fed = self.i.valid | ~move.takes
        m.d.comb += [
            self.i.ready.eq(moves.valid & move.takes & self.o.ready),
            moves.ready.eq(fed & self.o.ready),
        ]
        with m.If(self.i.valid & self.i.ready):
            m.d.sync += previous.eq(current)
        found = window(m, list(previous), list(current), move.held, self._layouts.width)
        with m.If(self.o.ready):
            m.d.sync += [
                self.o.valid.eq(moves.valid & move.gives & fed),
                batch.label.eq(move.label),
            ]
            for at, byte in enumerate(found):
                m.d.sync += batch.data.word_select(at, 8).eq(Mux(at < move.size, byte, 0))
        return m

    def _moves(self, m: Module) -> Any:
        """The steps, with how many bytes are `held` before each, and whether it `takes` a word."""
        step = self.step.payload
        held = Signal(range(max(self._layouts.width, LANES)))
        fields = {"held": len(held), "takes": 1, "size": len(step.size), "gives": 1}
        layout = data.StructLayout(fields | {"label": self._layouts.label})
        m.submodules.moves = moves = SkidBuffer(layout)
        expose(self, held=held, moves=moves)

        # Nine bytes, with none held, take a move of their own for the first of their two words.
        short = (step.size > LANES) & (held == 0) if self._layouts.width > LANES else Signal()
        move = moves.i.payload
        m.d.comb += [
            self.step.ready.eq(moves.i.ready & ~short),
            moves.i.valid.eq(self.step.valid),
            move.held.eq(held),
            move.takes.eq(step.size > held),
            move.size.eq(Mux(step.label.end, 0, step.size)),
            move.gives.eq(step.gives & ~short),
            move.label.eq(step.label),
        ]
        with m.If(self.step.valid & moves.i.ready):
            m.d.sync += held.eq(Mux(short, LANES, Mux(step.aligns, 0, (held - step.size)[:3])))
        return moves.o
