"""Rank check and inversion of a square matrix, in constant time."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.field.invert import Inverter
from meds_hw.gateware.linalg.elimination.geometry import EliminationGeometry
from meds_hw.gateware.linalg.elimination.lanes import Lanes, stages
from meds_hw.gateware.linalg.elimination.pivot import PivotSearch
from meds_hw.gateware.linalg.elimination.schedule import Schedule
from meds_hw.gateware.linalg.elimination.store import WorkingMatrix
from meds_hw.gateware.linalg.elimination.unload import Unloader
from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub

LANES = (4, 8, 16)


class Systemizer(wiring.Component):
    """Says whether an n×n matrix is singular and, if built with `inverse`, inverts it.

    n, prime
        Any even size from 4 to `max_n`, and the field. Steady from two cycles before a matrix.
    i
        The matrix, row by row. Once ready, this stays ready for the whole matrix.
    verdict
        1 if the matrix is singular.
    o
        With `inverse` only. After the verdict has been taken: the inverse, row by row, or as many
        pairs of garbage. A pair per clock, or every second clock with four lanes.
    busy
        High from the cycle after a matrix's first pair until `i` is ready for the next matrix.

    No timing depends on the entries, not even for a singular matrix. Row k is always the k-th pivot
    row; its pivot is any non-zero entry in an unused column, and the shuffle that this causes is
    undone on the way out. An inverse takes about n²·⌈n / lanes⌉ cycles of Gauss-Jordan elimination
    in place, besides loading and unloading. A rank check takes about as long: it visits half as
    many rows, and spends two of the `lanes` DSPs per element, so it needs no table of inverses.
    """

    n: Signal
    prime: Signal
    i: Any
    verdict: Any
    o: Any
    busy: Signal
    scrub: Any

    def __init__(self, field: Field, max_n: int, lanes: int, inverse: bool) -> None:
        if max_n % 2 or not 4 <= max_n <= 32:
            raise ValueError(f"max_n must be even and from 4 to 32, not {max_n}")
        if lanes not in LANES:
            raise ValueError(f"lanes must be one of {LANES}, not {lanes}")
        width = min(lanes if inverse else lanes // 2, 1 << (max_n - 1).bit_length())
        self._geometry = EliminationGeometry(field, max_n, width, inverse)
        self._taps = 2 if inverse and lanes > 4 else 1
        pairs = stream.Signature(field.pair)
        super().__init__(
            {
                "n": In(range(max_n + 1)),
                "prime": In(field.index),
                "i": In(pairs),
                "verdict": Out(stream.Signature(1)),
                **({"o": Out(pairs)} if inverse else {}),
                "busy": Out(1),
                "scrub": In(SCRUB),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        geometry, verdict = self._geometry, self.verdict
        m.submodules.schedule = schedule = Schedule(geometry)
        m.submodules.store = store = WorkingMatrix(geometry, self._taps)
        m.submodules.lanes = lanes = Lanes(geometry)
        m.submodules.search = search = PivotSearch(geometry)
        share_scrub(m, self.scrub, store, lanes)

        op, ops = schedule.operation, stages(m, schedule.operation, store.latency)
        in_flight = stages(m, op.load | op.update | op.scale, store.latency + lanes.latency - 1)
        m.d.comb += [
            schedule.last_row.eq(delayed(m, Cat(1, self.n[1:] - 1))),
            schedule.pair.eq(self.i.valid),
            schedule.found.eq(search.done),
            schedule.column.eq(search.column),
            schedule.in_flight.eq(Cat(in_flight).any()),
            self.i.ready.eq(schedule.loading),
            self.busy.eq(schedule.busy),
            store.taps[0].row.eq(op.row),
            store.taps[0].column.eq(op.column),
            lanes.prime.eq(self.prime),
            lanes.operation.eq(ops[-1]),
            lanes.word.eq(store.word),
            lanes.element.eq(store.taps[0].element),
            lanes.pair.eq(stages(m, self.i.payload, store.latency + 2)[-1]),
        ]
        for block in (store, search):
            m.d.comb += [block.operation.eq(lanes.finished), block.result.eq(lanes.result)]

        m.d.comb += [
            verdict.payload.eq(search.singular),
            search.clear.eq(verdict.valid & verdict.ready),
        ]
        m.d.sync += verdict.valid.eq(
            Mux(verdict.valid, ~verdict.ready, schedule.step & schedule.deciding)
        )
        over = schedule.settled & ~verdict.valid

        if geometry.inverse:
            self._invert_pivots(m, schedule, search, lanes)
            self._unload(m, schedule, store, ops[1], over)
        else:
            pivot = Signal.like(search.value)
            with m.If(schedule.step):
                m.d.sync += pivot.eq(search.value)
            m.d.comb += [lanes.pivot.eq(pivot), schedule.restart.eq(over)]
        expose(self, schedule=schedule, lanes=lanes, search=search, ops=ops)
        return m

    def _invert_pivots(
        self, m: Module, schedule: Schedule, search: PivotSearch, lanes: Lanes
    ) -> None:
        """The inverse of a pivot is ready before its `scale` operation has reached the lanes."""
        m.submodules.inverter = inverter = Inverter(self._geometry.field)
        op = schedule.operation
        m.d.comb += [
            inverter.prime.eq(self.prime),
            inverter.i.eq(search.value),
            lanes.pivot.eq(inverter.o),
            schedule.scaled.eq(stages(m, op.scale & op.last, lanes.latency - 2)[-1]),
        ]

    def _unload(
        self, m: Module, schedule: Schedule, store: WorkingMatrix, op: Any, over: Value
    ) -> None:
        """Learn the pivots' columns from `op`, and give the inverse once the work is `over`."""
        m.submodules.unloader = unloader = Unloader(self._geometry, self._taps, store.latency + 1)
        share_scrub(m, self.scrub, unloader)
        wiring.connect(m, unloader.o, wiring.flipped(self.o))
        m.d.sync += unloader.enable.eq(over & ~unloader.done)
        m.d.comb += [
            unloader.last_row.eq(schedule.last_row),
            unloader.operation.eq(op),
            schedule.restart.eq(unloader.done & unloader.enable),
        ]
        for wanted, tap in zip(unloader.taps, store.taps, strict=True):
            m.d.comb += wanted.element.eq(tap.element)
            with m.If(unloader.enable | (tap is not store.taps[0])):
                m.d.comb += [tap.row.eq(wanted.row), tap.column.eq(wanted.column)]
        expose(self, unloader=unloader)
