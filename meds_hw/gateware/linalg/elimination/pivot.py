"""The search for a pivot."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.linalg.elimination.geometry import EliminationGeometry
from meds_hw.gateware.probes import expose
from meds_hw.gateware.select import select


class PivotSearch(wiring.Component):
    """Watches the results of `candidate` operations for a non-zero entry in an unused column.

    `done` is high three cycles after the row's last word, whatever was found. `column` and `value`
    then give the pivot, and hold until the next candidate arrives. A row without one sets
    `singular` in the cycle after. `clear` forgets that, and which columns were used.
    """

    operation: Any
    result: Any
    clear: Signal
    done: Signal
    column: Any
    value: Signal
    singular: Signal

    def __init__(self, geometry: EliminationGeometry) -> None:
        self._geometry = geometry
        super().__init__(
            {
                "operation": In(geometry.operation),
                "result": In(geometry.word),
                "clear": In(1),
                "done": Out(1),
                "column": Out(geometry.column),
                "value": Out(geometry.field.width),
                "singular": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        geometry, op = self._geometry, self.operation

        eligible, used = Signal(geometry.width), self._used(m)
        m.d.sync += eligible.eq(0)
        with m.If(op.candidate):
            m.d.sync += eligible.eq(Cat(entry.any() for entry in self.result) & ~used)

        hit, lane = Signal(), Signal(geometry.lane)
        m.d.sync += [hit.eq(eligible.any()), lane.eq(0)]
        for index in geometry.lane:
            with m.If(eligible[index]):
                m.d.sync += lane.eq(index)

        found = Signal()
        with m.If(self.done):
            m.d.sync += [found.eq(0), self.singular.eq(self.singular | ~found)]
        with m.If(self.clear):
            m.d.sync += self.singular.eq(0)
        word, segment = delayed(m, self.result, 2), delayed(m, op.column.segment, 2)
        with m.If(hit):
            m.d.sync += [
                found.eq(1),
                self.column.eq(Cat(lane, segment)),
                self.value.eq(select(lane, list(word))),
            ]

        ending = Signal(2)
        m.d.sync += Cat(ending, self.done).eq(Cat(op.candidate & op.last, ending))
        expose(self, ending=ending)
        return m

    def _used(self, m: Module) -> Any:
        """The lanes of the arriving word whose columns have had their pivot."""
        geometry = self._geometry
        if not geometry.inverse:
            return 0  # Such columns are zero, where an inverse would have grown in them.
        used = Signal(geometry.max_n)
        for index, bit in enumerate(used):
            with m.If(self.done & (self.column.as_value() == index)):
                m.d.sync += bit.eq(1)
        with m.If(self.clear):
            m.d.sync += used.eq(0)
        words = [used[start : start + geometry.width] for start in geometry.row[:: geometry.width]]
        return select(self.operation.column.segment, words)
