"""Gauss–Jordan elimination on a `BankArray`, in the same cycles for every system of one size."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.field.binary import BinaryInverter, multiples, products
from meds_hw.gateware.linalg.banks.geometry import WORD_LATENCY, BankGeometry
from meds_hw.gateware.linalg.banks.pivots import PivotFinder, pivot_layout
from meds_hw.gateware.linalg.banks.schedule import (
    ENTRIES_LATENCY,
    READ_LATENCY,
    LinearSystem,
    SolverSchedule,
)
from meds_hw.gateware.probes import expose
from meds_hw.gateware.select import select
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub


class Solver(wiring.Component):
    """Solves A·x = y, which lies in a `BankArray` as `systems[select]` says, and destroys it.

    Join `word` and `picked` to the array's, and give it `step` with a `feed` of zeros. When it is
    done, `start.ready` returns. `solved` then says whether the rank of A is its number of rows, and
    if so `o` gives x. A column that is a combination of those before it is *free*. The solver takes
    an element from `free` for every column, and x has that element wherever the column is free.

    No row ever moves, and values steer only multiplexers: the handshakes and all addresses are the
    same for every system, whatever its rank. A column takes about 16 cycles, and one or two more
    for each word of each group of columns that is left.
    """

    select: Signal
    start: Any
    free: Any
    solved: Signal
    o: Any
    step: Any
    word: Signal
    picked: Any
    scrub: Any

    def __init__(self, geometry: BankGeometry, systems: Sequence[LinearSystem]) -> None:
        for system in systems:
            system.check(geometry)
        self._geometry, self._systems = geometry, systems
        element = stream.Signature(geometry.field.width)
        super().__init__(
            {
                "select": In(range(len(systems))),
                "start": In(stream.Signature(0)),
                "free": In(element),
                "solved": Out(1),
                "o": Out(element),
                "step": Out(geometry.step),
                "word": In(geometry.word_bits),
                "picked": In(geometry.scalars),
                "scrub": In(SCRUB),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, g = Module(), self._geometry
        m.submodules.schedule = now = SolverSchedule(g, self._systems)
        m.submodules.finder = finder = PivotFinder(g, [each.rows for each in self._systems])
        starts = self.start.valid & self.start.ready
        seen = READ_LATENCY + WORD_LATENCY
        m.d.comb += [
            now.select.eq(self.select),
            now.start.eq(self.start.valid),
            now.supplied.eq(self.free.valid),
            self.free.ready.eq(now.searches & ~now.half),
            self.start.ready.eq(now.idle),
            finder.select.eq(self.select),
            finder.restart.eq(delayed(m, starts)),
            finder.looks.eq(delayed(m, now.searches & now.goes, seen)),
            finder.half.eq(delayed(m, now.half, seen)),
            finder.word.eq(self.word),
        ]
        pivot, chosen = finder.pivot, Signal(g.field.width)
        with m.If(self.free.valid & self.free.ready):
            m.d.sync += chosen.eq(self.free.payload)

        missing = Signal(range(max(each.rows for each in self._systems) + 1))
        with m.If(starts):
            m.d.sync += missing.eq(select(self.select, [each.rows for each in self._systems]))
        with m.Elif(now.column_ends):
            m.d.sync += missing.eq(missing - pivot.found)
        m.d.sync += self.solved.eq(missing == 0)

        # The pivot's row in each word that is picked: in the later columns, and at last in y.
        entries = Signal(g.scalars, reset_less=True)
        earlier = Mux(delayed(m, now.half, ENTRIES_LATENCY - 1), entries.as_value(), 0)
        m.d.sync += entries.eq(self.picked.as_value() ^ earlier)
        entry = select(delayed(m, now.bank), [entries[bank] for bank in range(g.banks)])

        noted = self._recall(m, now, pivot, chosen, entry)
        scalars = self._scalars(m, now, entries, entry)
        of_y = g.only_in(now.y_bank, Mux(now.last_group & ~pivot.found, chosen, 0))
        self._drive(m, now, pivot, noted, scalars ^ of_y)
        expose(self, schedule=now, finder=finder, missing=missing)
        return m

    def _scalars(self, m: Module, now: SolverSchedule, entries: Any, entry: Value) -> Value:
        """For each column of the group at hand: its entry in the pivot's row ÷ the pivot."""
        g = self._geometry
        m.submodules.rows = rows = Ram(g.scalars, 1 << len(now.group), block=False)
        m.submodules.inverter = inverter = BinaryInverter(g.field)
        share_scrub(m, self.scrub, rows)
        completes = delayed(m, now.picks & now.last_half, ENTRIES_LATENCY)
        m.d.comb += [
            rows.write.en.eq(completes),
            rows.write.addr.eq(delayed(m, now.group, ENTRIES_LATENCY)),
            rows.write.data.eq(entries),
            rows.read.addr.eq(now.group + now.updates),
            inverter.i.eq(entry),
        ]
        inverse = Signal(g.field.width**2)
        with m.If(delayed(m, completes & (rows.write.addr == 0), inverter.latency)):
            m.d.sync += inverse.eq(multiples(g.field, inverter.o))
        row = [rows.read.data[bank] for bank in range(g.banks)]
        return Cat(products(m, "scalars", inverse, row))

    def _recall(self, m: Module, now: Any, pivot: Any, chosen: Value, entry: Value) -> Any:
        """Note each column's pivot, and at the end read x from y. Gives the pivot to read at."""
        g, columns = self._geometry, 1 << len(now.column)
        notes = Ram(len(pivot.as_value()) + g.field.width, columns, block=False)
        solution = Ram(g.field.width, columns, block=False)
        m.submodules.notes, m.submodules.solution = notes, solution
        share_scrub(m, self.scrub, notes, solution)
        noted, fixed = Signal(pivot_layout(g)), Signal(g.field.width)

        given = Signal.like(now.column)
        advances = self.o.valid & self.o.ready
        m.d.sync += given.eq(Mux(now.idle, given + advances, 0))
        m.d.comb += [
            notes.write.en.eq(now.column_ends),
            notes.write.addr.eq(now.column),
            notes.write.data.eq(Cat(pivot, Mux(pivot.found, 0, chosen))),
            notes.read.addr.eq(now.column),
            Cat(noted, fixed).eq(notes.read.data),
            solution.write.en.eq(delayed(m, now.recalls & now.last_half, ENTRIES_LATENCY)),
            solution.write.addr.eq(delayed(m, now.column, ENTRIES_LATENCY)),
            solution.write.data.eq(entry ^ delayed(m, fixed, ENTRIES_LATENCY - notes.latency)),
            solution.read.addr.eq(given + advances),
            self.o.payload.eq(solution.read.data),
        ]
        with m.If(now.finishes):
            m.d.sync += self.o.valid.eq(self.solved)
        with m.Elif(advances & (given == now.last_column) | ~now.idle):
            m.d.sync += self.o.valid.eq(0)
        return pivot_layout(g)(delayed(m, noted.as_value(), READ_LATENCY - notes.latency))

    def _drive(self, m: Module, now: Any, pivot: Any, noted: Any, scalars: Value) -> None:
        """A step follows the schedule by a cycle, and reads what it latched two steps later.

        An update adds to each column a multiple of the pivot's column, with 1 added to the pivot.
        So the pivot's row is divided by the pivot, and taken off all other rows.
        """
        g, step = self._geometry, self.step
        updates = delayed(m, now.updates)
        reuses = updates | delayed(m, now.searches & now.goes, READ_LATENCY)
        late_half = delayed(m, now.half, READ_LATENCY)

        def row(at: Any, half: Value, when: Value) -> Value:
            return Mux(when, Mux(at.found & (at.half == half), at.place, g.no_row), 0)

        m.d.comb += [
            step.address.eq(delayed(m, Mux(now.latches | now.updates, now.address, 0))),
            step.latches.eq(delayed(m, now.latches)),
            step.scalars.eq(delayed(m, Mux(now.updates, scalars, 0))),
            step.reuses.eq(reuses),
            step.bank.eq(Mux(reuses, delayed(m, now.bank), 0)),
            step.marks.eq(updates),
            step.row.eq(
                delayed(m, row(pivot, now.half, now.updates))
                | row(pivot, late_half, delayed(m, now.picks, READ_LATENCY))
                | row(noted, late_half, delayed(m, now.recalls, READ_LATENCY))
            ),
        ]
