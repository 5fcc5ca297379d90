"""Small matrix products on a few accumulating multipliers: the loops, and the arithmetic."""

from typing import Any

from amaranth import Array, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.counters import Counter, toggle
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.field.reduce import Reducer
from meds_hw.gateware.probes import expose


def place_layout(max_n: int, rows: int) -> data.StructLayout:
    """Where a `MatrixSweep` is in its result."""
    return data.StructLayout(
        {
            "column": range(max_n // 2),
            "group": range(max_n // rows),
            "last_column": 1,
            "last_group": 1,
            "group_parity": 1,
            "matrix_parity": 1,
        }
    )


class MatrixSweep(wiring.Component):
    """The loops of an n×n product that is computed `rows` rows and two columns at a time.

    For each group of rows and each pair of columns, `term` counts from 0 to n − 1, and `last`
    marks its end. A group never pauses. It starts if `group_ready` was high two cycles before, and
    for a matrix's first group `matrix_ready` too. `group_starts` and `matrix_starts` mark the first
    cycle, and the ready inputs must reflect that start within four more.
    """

    n: Signal
    group_ready: Signal
    matrix_ready: Signal
    group_starts: Signal
    matrix_starts: Signal
    matrix_ends: Signal
    running: Signal
    term: Signal
    last: Signal
    place: Any

    def __init__(self, max_n: int, rows: int) -> None:
        self._rows = rows
        pulses = ("group_starts", "matrix_starts", "matrix_ends", "running", "last")
        super().__init__(
            {
                "n": In(range(max_n + 1)),
                "group_ready": In(1),
                "matrix_ready": In(1),
                "term": Out(range(max_n)),
                "place": Out(place_layout(max_n, rows)),
                **{name: Out(1) for name in pulses},
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        last_index = delayed(m, (self.n - 1)[: len(self.term)])
        term = Counter(m, self.running, last_index, name="inner")
        column = Counter(m, term.carry, last_index[1:], name="column")
        group = Counter(m, column.carry, last_index[self._rows - 1 :], name="group")

        go, between_matrices = Signal(), Signal(init=1)
        m.d.sync += [
            go.eq(self.group_ready & (self.matrix_ready | ~between_matrices)),
            self.group_starts.eq(0),
        ]
        with m.If(~self.running | column.carry):
            m.d.sync += [self.running.eq(go), self.group_starts.eq(go)]
        with m.If(self.group_starts):
            m.d.sync += between_matrices.eq(group.last)

        m.d.comb += [
            self.matrix_starts.eq(self.group_starts & between_matrices),
            self.matrix_ends.eq(group.carry),
            self.term.eq(term.value),
            self.last.eq(term.carry),
            self.place.column.eq(column.value),
            self.place.group.eq(group.value),
            self.place.last_column.eq(column.last),
            self.place.last_group.eq(group.last),
            self.place.group_parity.eq(toggle(m, column.carry, name="group_parity")),
            self.place.matrix_parity.eq(toggle(m, group.carry, name="matrix_parity")),
        ]
        expose(self, counters=(term, column, group), go=go, between_matrices=between_matrices)
        return m


class Accumulators(wiring.Component):
    """The arithmetic for a `MatrixSweep`: 2·`rows` sums of products, a DSP each, and one reducer.

    `term`, `last` and `place` are the sweep's. The factors `x` and `y` follow them by `lag` cycles.
    Some fixed time after `last`, the sums of x[a][b]·y[a][b] come out reduced, one per clock and in
    the order of `o.lane` = 2a + b, together with their place.
    """

    prime: Signal
    term: Signal
    last: Signal
    place: Any
    x: Any
    y: Any
    o: Any

    def __init__(self, field: Field, max_n: int, rows: int, lag: int) -> None:
        self._rows, self._lag = rows, lag
        width = (max_n * (max(field.primes) - 1) ** 2).bit_length()
        self._reducer = Reducer(field, width, lambda q: max_n * (q - 1) ** 2)
        place, factors = place_layout(max_n, rows), data.ArrayLayout(field.pair, rows)
        result = {"valid": 1, "lane": range(2 * rows), "element": field.width, "place": place}
        super().__init__(
            {
                "prime": In(field.index),
                "term": In(range(max_n)),
                "last": In(1),
                "place": In(place),
                "x": In(factors),
                "y": In(factors),
                "o": Out(data.StructLayout(result)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.reducer = reducer = self._reducer
        lanes = 2 * self._rows

        to_products = self._lag + 3
        restart = delayed(m, self.term == 0, to_products)
        complete = delayed(m, self.last, to_products + 1)
        # The DSPs take in the next register, and this one keeps the factors' logic apart from them.
        factors = Signal(data.ArrayLayout(self.x.shape(), 2), reset_less=True, attrs={"keep": 1})
        m.d.sync += [factors[0].eq(self.x), factors[1].eq(self.y)]
        sums = []
        for lane in range(lanes):
            x, y = (delayed(m, side[lane // 2][lane % 2]) for side in factors)
            running_sum = Signal(len(reducer.i), reset_less=True, name=f"running_sum{lane}")
            sums.append(Signal(len(reducer.i), name=f"sum{lane}"))
            m.d.sync += running_sum.eq(Mux(restart, 0, running_sum) + delayed(m, x * y))
            with m.If(complete):
                m.d.sync += sums[lane].eq(running_sum)

        draining = Signal()
        lane = Counter(m, draining, lanes - 1, name="lane")
        m.d.sync += draining.eq(complete | draining & ~lane.last)
        m.d.comb += [
            reducer.prime.eq(self.prime),
            reducer.i.eq(delayed(m, Array(sums)[lane.value].as_unsigned())),
        ]

        # The place stands still during a sum's last `lanes` terms, so a plain delay serves.
        to_output = 1 + reducer.latency
        to_last_sum = to_products + 1 + lanes + to_output
        m.d.comb += [
            self.o.valid.eq(delayed(m, draining, to_output)),
            self.o.lane.eq(delayed(m, lane.value, to_output)),
            self.o.element.eq(reducer.o),
            self.o.place.eq(delayed(m, self.place, to_last_sum)),
        ]
        expose(self, draining=draining, lane=lane, to_last_sum=to_last_sum)
        return m
