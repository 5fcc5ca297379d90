"""The arithmetic of the systemizer."""

from typing import Any

from amaranth import Cat, Module, Mux, Shape, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.field.logic import negated_if
from meds_hw.gateware.field.reduce import Reducer
from meds_hw.gateware.linalg.elimination.geometry import EliminationGeometry
from meds_hw.gateware.linalg.elimination.store import write
from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import SCRUB


def stages(m: Module, value: Any, cycles: int) -> list[Any]:
    """`value` now, and as it was 1 to `cycles` cycles ago, in registers that have a reset."""
    history = [value]
    for index in range(1, cycles + 1):
        history.append(Signal(value.shape(), name=f"stage{index}"))
        m.d.sync += history[-1].eq(history[-2])
    return history


class Lanes(wiring.Component):
    """Carries out an operation per clock: `result` = own + factor · other, in every lane.

                own                              factor        other
        load    0                                `pair`        1
        update  `word`, but 0 under the pivot    −`element`    the pivot row
        scale   0                                `pivot`       the row itself, but 1 at its pivot

    So the inverse grows in the columns that have been eliminated, and `pivot` is the pivot's
    inverse. Without `geometry.inverse` nothing is scaled: `pivot` is the pivot itself, and own is
    `word` · `pivot`, from a second DSP.

    `word` comes with its `operation`, and `element` and `pair` a cycle later. `pivot` is steady
    around both. `result` and `finished`, its operation, follow `operation` by `latency` cycles.
    Candidate and scaled rows are kept here, in the slot of their parity, to be the pivot row of
    operations that arrive from the cycle of `result` on.
    """

    prime: Signal
    operation: Any
    word: Any
    element: Signal
    pair: Any
    pivot: Signal
    result: Any
    finished: Any
    scrub: Any

    def __init__(self, geometry: EliminationGeometry) -> None:
        self._geometry = geometry
        field, products = geometry.field, 1 if geometry.inverse else 2
        self._reducers = [
            Reducer(
                field,
                2 * field.width + products - 1,
                lambda q: q * (q - 1) + (q - 1) ** products,
            )
            for _ in geometry.lane
        ]
        self.latency = 5 + self._reducers[0].latency
        super().__init__(
            {
                "prime": In(field.index),
                "operation": In(geometry.operation),
                "word": In(geometry.word),
                "element": In(field.width),
                "pair": In(field.pair),
                "pivot": In(field.width),
                "result": Out(geometry.word),
                "finished": Out(geometry.operation),
                "scrub": In(SCRUB),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        geometry, field = self._geometry, self._geometry.field
        ops = stages(m, self.operation, self.latency)
        m.d.comb += self.finished.eq(ops[-1])

        op = ops[1]
        pivot_row = self._pivot_row(m, op)
        offered = self._factors(m, op)
        for lane, reducer in enumerate(self._reducers):
            m.submodules[f"reducer{lane}"] = reducer
            at_pivot = op.first & (op.column.lane == lane) if geometry.inverse else 0

            if geometry.inverse:
                term = delayed(m, self.word[lane], 2)
            else:
                term = delayed(m, delayed(m, self.word[lane]) * delayed(m, self.pivot))
            own = Signal.like(term, reset_less=False, name=f"own{lane}")
            m.d.sync += own.eq(Mux(delayed(m, op.update & ~at_pivot)[0], term, 0))

            # A word is loaded again with each pair, while the lanes before it hold theirs.
            factor = Signal(field.width, name=f"factor{lane}")
            loaded_pair = op.column.lane[1:]
            with m.If(delayed(m, Mux(op.load, loaded_pair == lane // 2, op.first))):
                m.d.sync += factor.eq(offered[lane % 2])
            with m.If(delayed(m, op.load & (loaded_pair < lane // 2))):
                m.d.sync += factor.eq(0)

            one = delayed(m, op.load | op.scale & at_pivot)
            other = delayed(m, Mux(one, 1, pivot_row[lane]))
            # The first register goes into the DSP, whose paths are not timed; the second stays out.
            total = delayed(m, (own + factor * other)[: len(reducer.i)], 2)
            m.d.comb += [
                reducer.prime.eq(self.prime),
                reducer.i.eq(total),
                self.result[lane].eq(reducer.o),
            ]
        expose(self, ops=ops)
        return m

    def _pivot_row(self, m: Module, op: Any) -> Any:
        """The pivot row's word for `op`, a cycle later."""
        depth = 2 << Shape.cast(self._geometry.segment).width
        m.submodules.pivot_rows = ram = Ram(self._geometry.word, depth, block=False)
        done = self.finished
        address = Cat(done.column.segment, done.row[0])
        write(m, ram, self.scrub, done.candidate | done.scale, address, self.result)
        m.d.comb += ram.read.addr.eq(Cat(op.column.segment, op.slot))
        return ram.read.data

    def _factors(self, m: Module, op: Any) -> list[Value]:
        """The factor of the even and of the odd lanes for `op`, a cycle later."""
        field = self._geometry.field
        given = Mux(op.scale, self.pivot, self.pair[0]) if self._geometry.inverse else self.pair[0]
        even = Signal(field.width)
        m.d.comb += even.eq(
            negated_if(field, delayed(m, self.prime), op.update, self.element, given)
        )
        return [delayed(m, even), delayed(m, Mux(op.load, self.pair[1], even))]
