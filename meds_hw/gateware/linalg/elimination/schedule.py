"""The order of the systemizer's operations."""

from typing import Any

from amaranth import Cat, Module, Mux, Shape, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.counters import Counter
from meds_hw.gateware.linalg.elimination.geometry import EliminationGeometry
from meds_hw.gateware.probes import expose


def _after(value: Value, last: Value) -> Value:
    return Mux(value == last, 0, value + 1)


class Schedule(wiring.Component):
    """Gives the `operation`s that load a matrix and eliminate it. No element ever comes here.

    While `loading`, each cycle with `pair` high loads one. Then step k updates the rows after
    row k, and for an inverse those before it too. Row k + 1 goes first, so that its pivot is
    sought, and for an inverse the row is scaled, while the others pass.

    found, column
        The search of the last candidate has ended, at that column.
    scaled
        The scaled row will be in place for an `operation` that is given three cycles from now.
    in_flight
        Some operation has yet to be written back.
    step
        A step starts. `deciding` is high if it is the last, so that every row has been searched.
    settled
        The last step has been written back. It stays so until `restart`.
    """

    last_row: Signal
    loading: Signal
    pair: Signal
    operation: Any
    found: Signal
    column: Any
    scaled: Signal
    in_flight: Signal
    step: Signal
    deciding: Signal
    settled: Signal
    restart: Signal
    busy: Signal

    def __init__(self, geometry: EliminationGeometry) -> None:
        self._geometry = geometry
        super().__init__(
            {
                "last_row": In(geometry.row),
                "loading": Out(1, init=1),
                "operation": Out(geometry.operation),
                "column": In(geometry.column),
                **dict.fromkeys(["pair", "found", "scaled", "in_flight", "restart"], In(1)),
                **dict.fromkeys(["step", "deciding", "settled", "busy"], Out(1)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        geometry, op, last_row = self._geometry, self.operation, self.last_row
        last_segment = last_row[Shape.cast(geometry.lane).width :]

        row = Signal(geometry.row)  # The next to be loaded or updated,
        stop = Signal(geometry.row) if geometry.inverse else last_row  # and the step's last.
        updating, fresh, final = Signal(), Signal(), Signal()
        pivot_row, pivot_column = Signal(geometry.row), Signal(geometry.column)
        candidate = Counter(m, self.step, last_row, name="candidate")
        found, scaled, quiet = Signal(), Signal(), Signal()

        m.d.sync += quiet.eq(~self.loading & ~updating & ~self.in_flight)
        with m.If(self.found):
            m.d.sync += found.eq(1)
        with m.If(self.scaled):
            m.d.sync += scaled.eq(1)

        pair = Counter(m, self.loading & self.pair, last_row[1:], name="pair")
        words_left = Signal(geometry.segment)

        def start_row(row: Value, column: Any, slot: Value) -> None:
            m.d.sync += [op.row.eq(row), op.column.eq(column), op.slot.eq(slot), op.first.eq(1)]
            m.d.sync += [words_left.eq(last_segment), op.last.eq(last_segment == 0)]

        with m.If((op.update | op.scale) & ~op.last):
            m.d.sync += [
                op.column.segment.eq(_after(op.column.segment, last_segment)),
                op.first.eq(0),
                op.last.eq(words_left == 1),
                words_left.eq(words_left - 1),
            ]
        with m.Else():
            m.d.sync += Cat(op.load, op.update, op.scale, op.first, op.candidate).eq(0)
            with m.If(self.loading):
                m.d.sync += [op.row.eq(row), op.column.eq(pair.value << 1), op.last.eq(pair.last)]
                m.d.sync += [op.load.eq(self.pair), op.candidate.eq(self.pair & (row == 0))]
                m.d.sync += [pivot_row.eq(last_row), self.busy.eq(self.busy | self.pair)]
                with m.If(pair.carry):
                    m.d.sync += [row.eq(_after(row, last_row)), self.loading.eq(row != last_row)]
            with m.Elif(found & geometry.inverse):
                start_row(candidate.value, self.column, candidate.value[0])
                m.d.sync += [op.scale.eq(1), found.eq(0)]
            with m.Elif(updating):
                start_row(row, pivot_column, pivot_row[0])
                m.d.sync += [op.update.eq(1), op.candidate.eq(fresh), fresh.eq(0)]
                m.d.sync += [row.eq(_after(row, last_row)), updating.eq(row != stop)]

        # Updates alone can overtake their own results, so a rank check waits for those.
        m.d.comb += self.step.eq(scaled & ~updating if geometry.inverse else found & quiet)
        m.d.comb += [self.deciding.eq(candidate.last), self.settled.eq(final & quiet & ~updating)]
        with m.If(self.step):
            m.d.sync += [
                (scaled if geometry.inverse else found).eq(0),
                pivot_row.eq(candidate.value),
                pivot_column.eq(self.column),
                row.eq(_after(candidate.value, last_row)),
                updating.eq(~candidate.last | geometry.inverse),
                fresh.eq(~candidate.last),
                final.eq(candidate.last),
            ]
            if geometry.inverse:
                m.d.sync += stop.eq(pivot_row)
        with m.If(self.restart):
            m.d.sync += [self.loading.eq(1), self.busy.eq(0), final.eq(0), row.eq(0)]
        expose(self, row=row, pair_counter=pair, has_pivot=found, is_scaled=scaled)
        expose(self, updating=updating, fresh=fresh, final=final, quiet=quiet)
        return m
