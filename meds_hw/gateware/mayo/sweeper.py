"""Runs sweeps on the array: finds each turn's scalars, and waits for its words."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.linalg.banks.geometry import LATCH_LATENCY, PICK_LATENCY, WORD_LATENCY
from meds_hw.gateware.mayo.loops import SweepLoops
from meds_hw.gateware.mayo.shape import FIELD, MayoShape
from meds_hw.gateware.mayo.sweeps import Weights
from meds_hw.gateware.mayo.table import ScalarTable
from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.fifo import Fifo
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub

_QUEUE = 16
_SETTLING = 1 + LATCH_LATENCY + PICK_LATENCY
"""From a turn to the cycle in which the last of its effects is handed to a memory."""


def flow() -> wiring.Signature:
    """The handshake of a stream whose payload goes straight to the array."""
    return wiring.Signature({"valid": Out(1), "ready": In(1)})


class Sweeper(wiring.Component):
    """For each `job`, an index into `names`, gives the array the steps of that sweep.

    It holds the table of scalars, which `table` can write while no sweep does. Its owner copies the
    words of `expanded` and `stored` into registers while it `samples`. `adds_expanded` and
    `adds_stored` come with a step, and say which of those registers make its feed. `save` says when
    the array's word is for the store, and where.

    `job.ready` returns while steps are still queued. `idle` waits for all their effects.
    """

    select: Signal
    job: Any
    idle: Signal
    expanded: Any
    stored: Any
    solution: Any
    samples: Signal
    step: Any
    adds_expanded: Signal
    adds_stored: Signal
    picked: Any
    save: Any
    table: Any
    scrub: Any

    def __init__(self, shape: MayoShape) -> None:
        self._shape, g = shape, shape.geometry
        self._loops = SweepLoops(shape)
        self._table = ScalarTable(shape)
        self.names = self._loops.names
        super().__init__(
            {
                **{name: self._loops.signature.members[name] for name in ("select", "job")},
                "idle": Out(1),
                "expanded": In(flow()),
                "stored": In(flow()),
                "solution": In(stream.Signature(FIELD.width)),
                "samples": Out(1),
                "step": Out(g.step),
                "adds_expanded": Out(1),
                "adds_stored": Out(1),
                "picked": In(g.scalars),
                "save": Out(data.StructLayout({"en": 1, "addr": range(shape.store_depth)})),
                "table": self._table.signature.members["write"],
                "scrub": In(SCRUB),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, shape = Module(), self._shape
        m.submodules.loops = loops = self._loops
        m.submodules.table = table = self._table
        entry = data.StructLayout({"turn": loops.turn.shape(), "scalars": shape.geometry.scalars})
        m.submodules.queue = queue = Fifo(entry, _QUEUE, lag=table.latency)
        wiring.connect(m, wiring.flipped(self.job), loops.job)
        m.d.comb += loops.select.eq(self.select)
        share_scrub(m, self.scrub, queue, table)

        self._enqueue(m, loops, table, queue)
        taken = self._dequeue(m, queue.o)
        self._keep_results(m, taken, table)

        recent = Signal(table.latency + _SETTLING)
        m.d.sync += recent.eq(recent << 1 | (~loops.job.ready | ~queue.empty))
        m.d.comb += self.idle.eq(loops.job.ready & (recent == 0))
        expose(self, loops=loops, queue=queue, scalars=table)
        return m

    def _enqueue(self, m: Module, loops: SweepLoops, table: ScalarTable, queue: Fifo) -> None:
        def late(value: Any) -> Any:
            return delayed(m, value, table.latency)

        weights, solution = loops.weights, self.solution
        solves = weights == Weights.SOLUTION
        factor = Mux(solves, solution.payload, weights == Weights.IDENTITY)
        looked_up = Mux(late(weights == Weights.TABLE), table.read.data.as_value(), 0)
        on_diagonal = self._shape.geometry.only_in(late(loops.diagonal), late(factor))
        m.d.comb += [
            loops.goes.eq(queue.room),
            solution.ready.eq(solves & loops.completes & queue.room),
            table.read.addr.eq(loops.lookup),
            queue.i.valid.eq(late(loops.turns & loops.goes)),
            queue.i.payload.turn.eq(late(loops.turn)),
            queue.i.payload.scalars.eq(looked_up | on_diagonal),
        ]

    def _dequeue(self, m: Module, queued: Any) -> Any:
        """Give the turn that goes to the array in this cycle, or an empty one."""
        turn, expanded, stored = queued.payload.turn, self.expanded, self.stored
        wants_expanded, wants_stored = turn.takes & turn.expanded, turn.takes & turn.stored
        has_expanded, has_stored = expanded.valid | ~wants_expanded, stored.valid | ~wants_stored
        m.d.comb += [
            queued.ready.eq(has_expanded & has_stored),
            expanded.ready.eq(queued.valid & wants_expanded & has_stored),
            stored.ready.eq(queued.valid & wants_stored & has_expanded),
            self.samples.eq(turn.takes),
        ]
        taken = Signal.like(queued.payload, reset_less=True)
        m.d.sync += taken.eq(Mux(queued.valid & queued.ready, queued.payload.as_value(), 0))

        turn, step = taken.turn, self.step
        picked_row = delayed(m, Mux(turn.tabulates, turn.row, 0), LATCH_LATENCY)
        copied = ("address", "bank", "overwrites", "latches", "reuses", "marks")
        m.d.comb += [
            *(step[name].eq(turn[name]) for name in copied),
            step.scalars.eq(taken.scalars),
            step.row.eq(Mux(turn.marks, turn.row, 0) | picked_row),
            Cat(self.adds_expanded, self.adds_stored).eq(Cat(turn.expanded, turn.stored)),
        ]
        return turn

    def _keep_results(self, m: Module, turn: Any, table: ScalarTable) -> None:
        to_picked = LATCH_LATENCY + PICK_LATENCY
        place = delayed(m, turn.place, WORD_LATENCY)
        m.d.comb += [
            self.save.en.eq(delayed(m, turn.saves, WORD_LATENCY)),
            self.save.addr.eq(place),
        ]

        wiring.connect(m, wiring.flipped(self.table), table.write)
        in_word = turn.row < self._shape.geometry.elements
        tabulates = delayed(m, turn.tabulates & in_word, to_picked)
        place = delayed(m, place, to_picked - WORD_LATENCY)
        with m.If(tabulates):
            write = table.write
            m.d.comb += [write.en.eq(1), write.addr.eq(place), write.data.eq(self.picked)]
