"""The loops of a sweep. They depend on the sweep and the set alone."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.mayo.shape import MayoShape, Region
from meds_hw.gateware.mayo.sweeps import ArraySweep, SumColumn, Weights, sweeps
from meds_hw.gateware.probes import expose
from meds_hw.gateware.program.plans import plan_table

_FLAGS = ("triangle", "fresh", "expanded", "stored", "marks", "tabulates")


def _plan(sweep: ArraySweep) -> dict[str, int]:
    def region(name: str, at: Region, weights: Weights) -> dict[str, int]:
        numbers = {"base": at.base, "stride": at.stride, "last_group": at.groups - 1}
        numbers |= {"page": at.table_group, "weights": weights.value}
        return {f"{name}_{key}": value for key, value in numbers.items()}

    return {
        "first_row": sweep.rows[0],
        "last_row": sweep.rows[-1],
        "wide": sweep.sums.words - 1,
        "gathers": sweep.gathers > 0,
        "last_gathered": sweep.rows[-1] if sweep.triangle else max(sweep.gathers - 1, 0),
        "entry": sweep.entry.value,
        "spreads": sweep.spreads > 0,
        "last_spread": max(sweep.spreads - 1, 0),
        "saves": sweep.saves_at is not None,
        "saves_at": sweep.saves_at or 0,
        "saves_stride": sweep.spreads * sweep.sums.words * (sweep.saves_at is not None),
        **{flag: getattr(sweep, flag) for flag in _FLAGS},
        **region("sums", sweep.sums, sweep.weights),
        **region("targets", sweep.targets, sweep.target_weights),
    }


def turn_layout(shape: MayoShape) -> data.StructLayout:
    """One turn of the loops: a step of the array, but for its scalars."""
    g = shape.geometry
    flags = ("overwrites", "latches", "reuses", "marks", "tabulates", "saves")
    return data.StructLayout(
        {
            "address": range(g.depth),
            "bank": range(g.banks),
            "row": g.row_bits,
            **dict.fromkeys((*flags, "expanded", "stored", "takes"), 1),
            "place": range(max(shape.store_depth, shape.pages * shape.page)),
        }
    )


class SweepLoops(wiring.Component):
    """For each `job`, an index into `names`, gives the turns of that sweep, and then an empty one.

    A turn `takes` a word if it is its first user. Its `place` is in the store if it `saves`, and
    else in the table of scalars. With `IDENTITY` weights only the bank `diagonal` takes part.
    `completes` marks the last word of a vector. All outputs belong to the cycles with `turns` high,
    and the loops stand still unless `goes` is high.
    """

    select: Signal
    job: Any
    goes: Signal
    turns: Signal
    turn: Any
    lookup: Signal
    weights: Any
    diagonal: Signal
    completes: Signal

    def __init__(self, shape: MayoShape) -> None:
        self._shape = shape
        self._sweeps = [sweeps(shape, params) for params in shape.config.sets]
        self.names = [name for name, sweep in self._sweeps[0].items() if shape.has(sweep.needed)]
        super().__init__(
            {
                "select": In(range(len(self._sweeps))),
                "job": In(stream.Signature(range(len(self.names)))),
                "goes": In(1),
                "turns": Out(1),
                "turn": Out(turn_layout(shape)),
                "lookup": Out(range(shape.pages * shape.page)),
                "weights": Out(Weights),
                "diagonal": Out(range(shape.geometry.banks)),
                "completes": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, shape = Module(), self._shape
        plans = [[_plan(each[name]) for each in self._sweeps] for name in self.names]
        self._plan = plan = plan_table(m, plans, self.job.payload, self.select, self.job.ready)
        depth, rows = shape.geometry.depth, shape.page
        self._row, self._rows_done = (Signal(range(rows), name=n) for n in ("row", "rows_done"))
        self._vector = Signal(range(max(rows, depth)), name="vector")
        self._half, self._group = Signal(name="half"), Signal(range(shape.pages + 1), name="group")
        self._bank = Signal(range(shape.geometry.banks), name="bank")
        # How far these groups lie from their region's base: at hand, latched, and on the diagonal.
        self._offset, self._latched, self._diagonal = (
            Signal(range(depth), name=name) for name in ("offset", "latched", "diagonal")
        )
        self._saved = Signal.like(self.turn.place, name="saved")
        m.d.comb += self.completes.eq(self._half == plan.wide)

        with m.FSM() as fsm:
            with m.State("idle"):
                m.d.comb += self.job.ready.eq(1)
                with m.If(self.job.valid):
                    m.next = "begin"
            with m.State("begin"):
                m.d.sync += [self._saved.eq(plan.saves_at), self._rows_done.eq(0)]
                m.d.sync += [self.diagonal.eq(0), self._diagonal.eq(0)]
                self._begin_row(m, plan.first_row)
            with m.State("gather"):
                self._gather(m)
            with m.State("latch"):
                address = plan.sums_base + self._latched + self._column(self._summed())
                m.d.comb += [self.turn.address.eq(address), self.turn.latches.eq(1)]
                with m.If(self.goes):
                    m.next = "await latch"
            with m.State("await latch"), m.If(self.goes):
                m.next = "spread"
            with m.State("spread"):
                self._spread(m)
            with m.State("end"), m.If(self.goes):
                m.next = "idle"
        m.d.comb += self.turns.eq(~fsm.ongoing("idle") & ~fsm.ongoing("begin"))
        expose(self, fsm=fsm)
        return m

    def _column(self, index: Value) -> Value:
        return Mux(self._plan.wide, Cat(self._half, index), index)

    def _summed(self) -> Value:
        """The column of the sums that is at hand."""
        by_row = Mux(self._plan.entry == SumColumn.BY_ROW.value, self._rows_done, 0)
        return Mux(self._plan.entry == SumColumn.BY_WORD.value, self._vector, by_row)

    def _visit(self, m: Module, region: str, column: Value, row: Value) -> Value:
        """Step through the groups of a region. Gives whether this is the last."""
        plan, group, offset = self._plan, self._group, self._offset
        weights = plan[f"{region}_weights"]
        on_diagonal = (weights == Weights.IDENTITY.value) | (weights == Weights.SOLUTION.value)
        last = on_diagonal | (group == plan[f"{region}_last_group"])
        place = plan[f"{region}_base"] + Mux(on_diagonal, self._diagonal, offset)
        m.d.comb += [
            self.turn.address.eq(place + self._column(column)),
            self.weights.eq(weights),
            self.lookup.eq(Cat(row[: len(self._row)], plan[f"{region}_page"] + group)),
        ]
        with m.If(self.goes):
            m.d.sync += group.eq(Mux(last, 0, group + 1))
            m.d.sync += offset.eq(Mux(last, 0, offset + plan[f"{region}_stride"]))
        return last

    def _gather(self, m: Module) -> None:
        plan, turn, vector, row = self._plan, self.turn, self._vector, self._row
        last_group = self._visit(m, "sums", self._summed(), Mux(plan.triangle, vector, row))
        first_row = Mux(self.weights == Weights.IDENTITY, self.diagonal, self._rows_done) == 0
        m.d.comb += [
            turn.overwrites.eq(plan.fresh & Mux(plan.triangle, vector == row, first_row)),
            turn.latches.eq(plan.tabulates),
            turn.row.eq(row - Mux(self._half, self._shape.geometry.elements, 0)),
            turn.takes.eq(self._group == 0),
            turn.place.eq(self.lookup),
            *(turn[flag].eq(plan[flag]) for flag in ("expanded", "stored", "marks", "tabulates")),
        ]
        with m.If(self.goes & last_group):
            m.d.sync += self._half.eq(~self.completes)
            with m.If(self.completes):
                m.d.sync += vector.eq(vector + 1)
                with m.If(vector == plan.last_gathered):
                    with m.If(plan.spreads):
                        m.d.sync += vector.eq(0)
                        m.next = "latch"
                    with m.Else():
                        self._next_row(m)

    def _spread(self, m: Module) -> None:
        plan, turn, vector, bank = self._plan, self.turn, self._vector, self._bank
        last_group = self._visit(m, "targets", vector, self._row)
        m.d.comb += [turn.reuses.eq(1), turn.bank.eq(bank), turn.saves.eq(plan.saves)]
        m.d.comb += turn.place.eq(self._saved + self._column(vector))
        with m.If(self.goes & last_group):
            m.d.sync += [vector.eq(vector + 1), bank.eq(bank + 1)]
            with m.If(vector == plan.last_spread):
                m.d.sync += [Cat(vector, bank, self._latched).eq(0), self._half.eq(~self.completes)]
                m.next = "latch"
                with m.If(self.completes):
                    self._next_row(m)
            with m.Elif(bank == self._shape.geometry.banks - 1):
                m.d.sync += [bank.eq(0), self._latched.eq(self._latched + plan.sums_stride)]
                m.next = "latch"

    def _begin_row(self, m: Module, row: Value) -> None:
        m.d.sync += [self._row.eq(row), self._vector.eq(Mux(self._plan.triangle, row, 0))]
        m.next = "latch"
        with m.If(self._plan.gathers):
            m.next = "gather"

    def _next_row(self, m: Module) -> None:
        plan = self._plan
        self._begin_row(m, self._row + 1)
        m.d.sync += [self._rows_done.eq(self._rows_done + 1), self.diagonal.eq(self.diagonal + 1)]
        m.d.sync += self._saved.eq(self._saved + plan.saves_stride)
        with m.If(self.diagonal == self._shape.geometry.banks - 1):
            stride = Mux(plan.spreads, plan.targets_stride, plan.sums_stride)
            m.d.sync += [self.diagonal.eq(0), self._diagonal.eq(self._diagonal + stride)]
        with m.If(self._row == plan.last_row):
            m.next = "end"
