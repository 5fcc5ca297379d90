"""What the solver does in each cycle. No value of the system reaches this block."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.linalg.banks.geometry import (
    LATCH_LATENCY,
    PICK_LATENCY,
    WORD_LATENCY,
    BankGeometry,
)
from meds_hw.gateware.linalg.banks.pivots import PivotFinder
from meds_hw.gateware.probes import expose
from meds_hw.gateware.program.constants import Constants

READ_LATENCY = 1 + LATCH_LATENCY
"""From the cycle in which the schedule latches a word to the step that reads it."""
ENTRIES_LATENCY = READ_LATENCY + PICK_LATENCY + 1
"""From the cycle in which it picks a group's last word to that group's entries in a register."""

_SEARCH_CYCLES = WORD_LATENCY + PivotFinder.latency - 1
"""Between searching a column and picking: the pivot is known just as the first pick needs it."""


class LinearSystem(NamedTuple):
    """Where A·x = y lies in a `BankArray`. A column takes one word, or two in a row.

    Column c of A is in bank c mod `banks`, at the (c div `banks`)-th place from `base`. y follows
    as one more column. Elements beyond the `rows`, and all other words, may hold anything.
    """

    rows: int
    columns: int
    base: int = 0

    def address(self, geometry: BankGeometry, column: int) -> int:
        return self.base + column // geometry.banks * geometry.words(self.rows)

    def check(self, geometry: BankGeometry) -> None:
        if not 1 <= self.rows <= 2 * geometry.elements:
            raise ValueError(f"a system has 1 to {2 * geometry.elements} rows, not {self.rows}")
        if self.columns < 2:
            raise ValueError(f"a system has at least 2 columns, not {self.columns}")
        end = self.address(geometry, self.columns) + geometry.words(self.rows)
        if self.base < 0 or end > geometry.depth:
            raise ValueError(f"{self} does not lie within {geometry.depth} words")


class SolverSchedule(wiring.Component):
    """For each column it `searches` for a pivot, `picks` the pivot's row from each later group of
    columns, and `updates` those groups. Then it `recalls` each column's row of y, and `finishes`.

    A search waits until the column's free element is `supplied`, and `goes` says that it is.
    """

    select: Signal
    start: Signal
    supplied: Signal
    idle: Signal
    searches: Signal
    goes: Signal
    picks: Signal
    updates: Signal
    column_ends: Signal
    recalls: Signal
    finishes: Signal
    latches: Signal
    half: Signal
    last_half: Signal
    last_group: Signal
    address: Signal
    group: Signal
    bank: Signal
    y_bank: Signal
    column: Signal
    last_column: Signal

    def __init__(self, geometry: BankGeometry, systems: Sequence[LinearSystem]) -> None:
        self._geometry, self._systems = geometry, systems
        columns = max(each.columns for each in systems)
        phases = ("idle", "searches", "picks", "updates", "column_ends", "recalls", "finishes")
        flags = ("goes", "latches", "half", "last_half", "last_group")
        super().__init__(
            {
                "select": In(range(len(systems))),
                "start": In(1),
                "supplied": In(1),
                **dict.fromkeys(phases + flags, Out(1)),
                "address": Out(range(geometry.depth)),
                "group": Out(range(max(2, geometry.groups(columns + 1)))),
                **dict.fromkeys(("bank", "y_bank"), Out(range(geometry.banks))),
                **dict.fromkeys(("column", "last_column"), Out(range(columns))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, g = Module(), self._geometry
        constant = Constants(m, self._systems, self.select)
        self._words = constant(lambda each: g.words(each.rows))
        self._y_place = constant(lambda each: each.address(g, each.columns))
        # The first word of the pivot's group, and that of the group at hand.
        self._home, self._place = (Signal.like(self.address, name=n) for n in ("home", "place"))
        self._timer = Signal(range(ENTRIES_LATENCY + 1), name="timer")
        m.d.comb += [
            self.last_column.eq(constant(lambda each: each.columns - 1)),
            self.y_bank.eq(constant(lambda each: each.columns % g.banks)),
            self.last_half.eq(self.half | self._words[0]),
            self.last_group.eq(self._place == self._y_place),
            self.address.eq(self._place + self.half),
            self.goes.eq(self.supplied | self.half),
        ]
        with m.If(self._timer != 0):
            m.d.sync += self._timer.eq(self._timer - 1)
        with m.FSM() as fsm:
            with m.State("idle"):
                m.d.comb += self.idle.eq(1)
                base = constant(lambda each: each.base)
                m.d.sync += [self._home.eq(base), self._place.eq(base)]
                m.d.sync += [self.column.eq(0), self.bank.eq(0)]
                with m.If(self.start):
                    m.next = "search"
            self._find_pivot(m)
            self._eliminate(m)
            self._read_solution(m)
        expose(self, fsm=fsm, home=self._home, place=self._place, timer=self._timer)
        return m

    def _next_half(self, m: Module) -> None:
        m.d.sync += self.half.eq(~self.last_half)

    def _next_group(self, m: Module) -> None:
        m.d.sync += [
            self._place.eq(Mux(self.last_group, self._home, self._place + self._words)),
            self.group.eq(Mux(self.last_group, 0, self.group + 1)),
        ]

    def _find_pivot(self, m: Module) -> None:
        timer = self._timer
        with m.State("search"):
            m.d.comb += [self.searches.eq(1), self.latches.eq(1)]
            m.d.sync += timer.eq(_SEARCH_CYCLES - 1)
            with m.If(self.goes):
                self._next_half(m)
                with m.If(self.last_half):
                    m.next = "await pivot"
        with m.State("await pivot"), m.If(timer == 0):
            m.d.sync += timer.eq(ENTRIES_LATENCY - 1)
            m.next = "pick"
        # The timer counts groups here, so the updates never overtake the entries that they need.
        with m.State("pick"):
            m.d.comb += [self.picks.eq(1), self.latches.eq(1)]
            self._next_half(m)
            with m.If(self.last_half):
                self._next_group(m)
                with m.If(self.last_group):
                    m.next = "await inverse"
            with m.Else():
                m.d.sync += timer.eq(timer)
        with m.State("await inverse"), m.If(timer == 0):
            m.next = "latch"

    def _eliminate(self, m: Module) -> None:
        with m.State("latch"):
            m.d.comb += self.latches.eq(1)
            m.next = "await latch"
        with m.State("await latch"):
            m.next = "update"
        with m.State("update"):
            m.d.comb += self.updates.eq(1)
            self._next_group(m)
            with m.If(self.last_group):
                self._next_half(m)
                m.next = "latch"
                with m.If(self.last_half):
                    self._next_column(m)

    def _next_column(self, m: Module) -> None:
        m.d.comb += self.column_ends.eq(1)
        with m.If(self.column == self.last_column):
            m.d.sync += [
                self.column.eq(0),
                self.bank.eq(self.y_bank),
                self._place.eq(self._y_place),
            ]
            m.next = "recall"
        with m.Else():
            m.d.sync += [self.column.eq(self.column + 1), self.bank.eq(self.bank + 1)]
            with m.If(self.bank == self._geometry.banks - 1):
                onward = self._home + self._words
                m.d.sync += [self.bank.eq(0), self._home.eq(onward), self._place.eq(onward)]
            m.next = "search"

    def _read_solution(self, m: Module) -> None:
        with m.State("recall"):
            m.d.comb += [self.recalls.eq(1), self.latches.eq(1)]
            m.d.sync += self._timer.eq(ENTRIES_LATENCY)
            self._next_half(m)
            with m.If(self.last_half):
                m.d.sync += self.column.eq(self.column + 1)
                with m.If(self.column == self.last_column):
                    m.next = "drain"
        with m.State("drain"), m.If(self._timer == 0):
            m.d.comb += self.finishes.eq(1)
            m.next = "idle"
