"""The tasks of signing and verifying, as jobs for the datapath.

Nothing interlocks: a result is read only after a wait, or after jobs that are known to take
`JobRunner.latency` steps, of which a drain has `ROWS`.
"""

from typing import Any

from amaranth import Cat, Const, Mux, Value

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.sdith.algebra.geometry import ROWS, SLOT, SlotRow
from meds_hw.gateware.sdith.algebra.jobs import Columns, Extra, Mark
from meds_hw.gateware.sdith.algebra.script import Script
from meds_hw.protocol import Feature
from meds_hw.schemes.sdith.sets import SdithSet

_POWERS = 0
"""The registers from here on hold r⁰, r¹ and so on, up to a slot more than F needs."""
_A, _B, _P = (slot * SLOT for slot in range(20, 23))
"""The slots of a round's a, b and P(r)."""
_BROADCAST = 32 * SLOT
"""The slots of α for each round, of β for each round, and of v for each group."""


def _in_slot(slot: Value, row: Any) -> Value:
    return Cat((row | Const(0, range(SLOT)))[: (SLOT - 1).bit_length()], slot) | _BROADCAST


class Repetitions:
    """Each public method adds a task to the script.

    `verifies` and `checks` are those of the running task. `sides` has a bit for each party.
    """

    def __init__(self, script: Script, verifies: Value, checks: Value, sides: Value) -> None:
        self._script, self._program, self._geometry = script, script.program, script.geometry
        self._verifies, self._checks, self._sides = verifies, checks, sides
        geometry, of_round = script.geometry, script.of_round
        groups, rounds = geometry.groups, geometry.rounds

        self._is_first_half = of_round(lambda _, half, group: half == 0)
        self._is_last_round = of_round(
            lambda p, half, group: (half + 1, group + 1) == (p.d, groups(p))
        )
        self._width = of_round(
            lambda p, _, group: min(geometry.columns, p.product_bytes - group * geometry.columns)
        )
        self._alpha = script.number
        self._beta = of_round(lambda p, half, group: rounds(p) + half * groups(p) + group)
        self._v = of_round(lambda p, _, group: 2 * rounds(p) + group)
        self._first_v = script.of_set(lambda p: 2 * rounds(p))
        self._places: dict[tuple[int, int], Value] = {}

    def take(self) -> None:
        script = self._script
        script.seek(0, script.of_set(lambda p: p.k))
        script.seek(
            script.of_set(self._geometry.after_s), script.of_set(lambda p: p.share_bytes - p.k)
        )
        self._program.wait(script.datapath.parties.job.ready)

    def multiply(self) -> None:
        script = self._script
        script.seek(script.of_set(lambda p: p.k))
        with script.each(
            script.block, script.is_last_block(lambda p: self._geometry.blocks(p.m - p.k))
        ):
            rows = script.of_set(lambda p: p.k + 1)
            script.run(
                rows,
                columns=Columns.MATRIX,
                a=script.block,
                shares=1,
                closes=1,
                offsets=1,
                marks=Mark.FIRST,
            )
            # However few rows H has, the wait lets the last block be stored.
            script.run(ROWS, drains=1, keeps=1, waits=1)

    def complete(self) -> None:
        script = self._script
        with self._each_round():
            self._start_v()
            self._fetch_points(0, _A)
            self._fetch_points(1, _B, marks=Mark.LAST)
            v = self._at(self._v, SlotRow.PLAIN)
            script.run(
                a=_A + SlotRow.PLAIN, b=_B + SlotRow.PLAIN, c=v, d=v, waits=1, marks=Mark.FIRST
            )
        groups, v = script.of_set(self._geometry.groups), self._at(self._first_v, SlotRow.PLAIN)
        self._emit(groups, a=v, scalar=1, ends=1, waits=1)

    def evaluate(self) -> None:
        """Serves CHECK too."""
        self._load(self._alpha, SlotRow.R, marks=Mark.FIRST)
        self._load(self._alpha, SlotRow.EPSILON, waits=1)
        if self._geometry.does(Feature.VERIFY):
            with self._program.when(self._verifies):
                self._load(self._alpha, SlotRow.KNOWN, echoes=1)
                self._load(self._beta, SlotRow.KNOWN, echoes=1)
        with self._each_round():
            self._first_powers()
            self._broadcast()
        if self._geometry.does(Feature.SIGN):
            with self._program.when(self._checks):
                self._judge()
        with self._program.unless(self._checks):
            self._transcript()

    def _each_round(self) -> Any:
        return self._script.each(self._script.number, self._is_last_round)

    def _at(self, slot: Value, row: Any) -> Value:
        """A register of the broadcast. Asking again gives the same object, which costs no logic."""
        return self._places.setdefault((id(slot), id(row)), _in_slot(slot, row))

    def _load(self, slot: Value, row: SlotRow, echoes: int = 0, **order: Any) -> None:
        with self._each_round():
            self._script.line_up(self._width, extra=Extra.INPUT, echoes=echoes)
            self._script.run(drains=1, d=self._at(slot, row), **order)

    def _fetch_points(self, part: int, slot: Any, scalar: Any = 1, **order: Any) -> None:
        """Copy the round's points of each party's a, b or c, which are parts 0, 1 and 2."""

        def offset(params: SdithSet, half: int, group: int) -> int:
            start = self._geometry.after_s(params) + 2 * params.w + params.gap
            within = half * params.product_bytes + group * self._geometry.columns
            return start + part * params.points_bytes + within

        self._script.line_up(self._width, scalar, shares=1, party=self._script.of_round(offset))
        self._script.run(ROWS, drains=1, d=slot, **order)

    def _start_v(self) -> None:
        with self._program.when(self._is_first_half):
            self._fetch_points(2, self._at(self._v, SlotRow.EXTRA), self._script.minus_one)

    def _first_powers(self) -> None:
        """Double the known powers until they fill the pipeline. The copies fill the waits."""
        run, r = self._script.run, self._at(self._alpha, SlotRow.R)

        def extend(known: int, wanted: int) -> None:
            first, factor = _POWERS + 1, _POWERS + known
            run(wanted - known, a=first, b=factor, d=factor + 1, waits=1, marks=Mark.LAST)

        run(a=r, scalar=1, d=_POWERS + 1, tests=1)
        run(a=r, b=r, d=_POWERS + 2, marks=Mark.LAST)
        self._fetch_points(0, _A)
        extend(2, 4)
        run(adds_one=1, d=_POWERS)  # 0⁰ is 0
        self._fetch_points(1, _B)
        extend(4, 8)
        self._start_v()
        extend(8, self._script.datapath.latency)

    def _broadcast(self) -> None:
        """Evaluate S and F, P, and Q, each as a row times the powers, and finish the round."""
        script, run, at = self._script, self._script.run, self._at
        after_s, stride = self._geometry.after_s, _POWERS + script.datapath.latency
        epsilon, f = at(self._alpha, SlotRow.EPSILON), at(self._beta, SlotRow.EXTRA)
        plain = Mux(self._verifies, SlotRow.KNOWN, SlotRow.PLAIN)
        alpha, beta = at(self._alpha, plain), at(self._beta, plain)
        v, product = at(self._v, SlotRow.PLAIN), at(self._v, SlotRow.KNOWN)

        def polynomial(count: Any, start: Any, **fields: Any) -> None:
            run(count, a=_POWERS, party=script.of_round(start), shares=1, closes=1, **fields)

        def add_to_v(slot: int, factor: Value, **order: Any) -> None:
            run(ROWS - SlotRow.PLAIN, a=slot + SlotRow.PLAIN, b=factor, c=v, d=v, **order)

        long, short = script.of_set(lambda p: p.n + 1), script.of_set(lambda p: p.u + 1)
        # Each power is made from an earlier one, just in time.
        polynomial(
            long, lambda p, half, _: half * p.n, extra=Extra.VANISHING, b=stride, d=stride, waits=1
        )
        run(ROWS, drains=1, c=_B, d=f)
        # Each power is then multiplied by ε, for Q.
        polynomial(short, lambda p, half, _: after_s(p) + p.w + half * p.u, b=epsilon, d=_POWERS)
        run(ROWS, drains=1, d=_P)
        run(a=f, b=epsilon, d=f)
        add_to_v(_A, beta)
        polynomial(short, lambda p, half, _: after_s(p) + half * p.u, offsets=1)
        run(ROWS, drains=1, c=_A, d=at(self._alpha, SlotRow.EXTRA))
        add_to_v(_P, f, marks=Mark.FIRST)
        run(a=alpha, b=beta, c=product, reads_c=~self._is_first_half, d=product)
        add_to_v(_B, alpha, waits=1, marks=Mark.FIRST)

    def _judge(self) -> None:
        """The slots of v lack the term −o·α·β, so a sound key has Σ α·β there."""
        script = self._script
        v, product = (self._at(self._first_v, row) for row in (SlotRow.PLAIN, SlotRow.KNOWN))
        groups = script.of_set(self._geometry.groups)
        script.run(groups, across=1, a=v, scalar=script.minus_one, c=product, tests=1, waits=1)

    def _transcript(self) -> None:
        """A party of side 1 gives the known α, β and Σ α·β minus its own."""
        script, m = self._script, self._script.m
        if self._geometry.does(Feature.SIGN):
            with self._program.unless(self._verifies):
                self._emit(self._first_v, a=_BROADCAST + SlotRow.PLAIN, scalar=1)
        party, is_last = script.block[:3], script.is_last_block(lambda p: p.depth)
        side = delayed(m, self._sides.bit_select(party, 1))
        with script.each(script.block, is_last):
            self._emit(
                script.of_set(lambda p: (2 * p.d + 1) * self._geometry.groups(p)),
                a=delayed(m, party + SlotRow.PARTIES) | _BROADCAST,
                scalar=Mux(side, script.minus_one, 1),
                c=_BROADCAST + SlotRow.KNOWN,
                reads_c=side,
                ends=is_last,
                waits=1,
            )

    def _emit(self, count: Any, **fields: Any) -> None:
        """Give one row of `count` slots. A half's last group may have a point less."""
        geometry, of_set = self._geometry, self._script.of_set
        tail = of_set(lambda p: geometry.tail(p.product_bytes))
        ragged = of_set(lambda p: 0b11 if geometry.groups(p) == 1 else 0b10)
        self._script.run(count, across=1, emits=1, tail=tail, ragged=ragged, **fields)
