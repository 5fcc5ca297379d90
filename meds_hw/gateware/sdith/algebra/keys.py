"""The tasks of key generation, as jobs for the datapath.

From Q = 1 and P = 0, each position p of the support, with the weight c = g·x, makes P·(X − p) + c·Q
of P and Q·(X − p) of Q. S is then P times X − p for each other position. So nothing is divided.
"""

from typing import Any

from amaranth import Cat, Const, Mux, Signal, Value

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.sdith.algebra.geometry import REGISTERS
from meds_hw.gateware.sdith.algebra.jobs import Columns, Extra, Mark
from meds_hw.gateware.sdith.algebra.script import Script
from meds_hw.gateware.sdith.algebra.tables import Factors
from meds_hw.schemes.sdith.sets import SdithSet

_POLYNOMIAL = REGISTERS // 8
"""The registers that are set aside for each of a half's Q, P, S and c·Q."""
_GAPLESS = 4
"""A job of so many steps lasts until the program has given the next."""
_LOOP_CYCLES = 6
"""Those of a loop around one instruction."""


class Keys:
    """Each public method adds a task to the script. `has_byte` says that `factors` can take one."""

    def __init__(self, script: Script, factors: Factors, has_byte: Value) -> None:
        self._script, self._program, self._geometry = script, script.program, script.geometry
        self._factors, self._has_byte = factors, has_byte
        start = Const(0, range(_POLYNOMIAL))
        self._q, self._p, self._s, self._term = (
            Cat(start, script.number[0], Const(place, 2)) for place in range(4)
        )

    def witness(self) -> None:
        script, program, factors, m = self._script, self._program, self._factors, self._script.m
        degree = Signal(range(max(params.n for params in self._geometry.sets) + 2))
        root, position_or_none, value_or_none = Signal(8), Signal(), Signal()
        needed = degree[(self._geometry.columns - 1).bit_length() :] + 1
        length = delayed(m, Mux(needed < _GAPLESS, _GAPLESS, needed))
        # These lag a cycle, so the jump after a count sees them as they were before it.
        ends_support = delayed(m, degree == script.of_set(lambda p: p.u))
        ends_half = delayed(m, degree == script.of_set(lambda p: p.n))
        m.d.comb += [
            factors.takes_position.eq(position_or_none & ~ends_half),
            factors.takes_value.eq(value_or_none & ~ends_support),
        ]
        has_position, has_value = self._has_byte | ends_half, self._has_byte | ends_support

        def take_pair() -> None:
            program.pulse(position_or_none, once=has_position)
            program.pulse(value_or_none, once=has_value)

        def times_factor(polynomial: Value, **fields: Any) -> None:
            script.run(length, a=polynomial, scalar=root, shifts=1, d=polynomial, **fields)

        with script.each(script.number, script.is_last_half):
            program.do(degree.eq(0))
            script.run(adds_one=1, d=self._q)
            take_pair()
            program.do(degree.eq(1), once=script.datapath.idle)

            again = program.here()
            program.do(root.eq(factors.root), once=factors.weighed)
            script.run(length, a=self._q, scalar=factors.weight, d=self._term, marks=Mark.FIRST)
            # Q follows without a gap, so the wait for c·Q also covers the next position's use of Q.
            times_factor(self._q)
            take_pair()
            times_factor(self._p, c=self._term, waits=1, marks=Mark.FIRST)
            program.do(degree.eq(degree + 1))
            program.jump(again, unless=ends_support)

            script.run(length, a=self._p, scalar=1, d=self._s, waits=1, marks=Mark.FIRST)
            again = program.here()
            program.do(root.eq(factors.root))
            times_factor(self._s, waits=1, marks=Mark.FIRST)
            program.pulse(position_or_none, once=has_position)
            program.do(degree.eq(degree + 1))
            program.jump(again, unless=ends_half)
            self._spill()

    def _spill(self) -> None:
        """Copy −S to the party words, where the halves join up and each byte has an address."""
        script, geometry = self._script, self._geometry
        self._program.wait(script.datapath.idle)
        script.seek(script.of_half(lambda p, half: half * p.n))
        with script.each(script.block, script.is_last_block(lambda p: geometry.blocks(p.n))):
            script.run(a=self._s | script.block, scalar=script.minus_one, keeps=1)
            for _ in range(_LOOP_CYCLES, geometry.columns, 2):  # a byte is stored per clock
                self._program.wait(1)

    def syndrome(self) -> None:
        script, geometry, m = self._script, self._geometry, self._script.m
        k, columns = script.of_set(lambda p: p.k), geometry.columns
        is_last = script.is_last_block(lambda p: geometry.blocks(p.m - p.k))
        with script.each(script.block, is_last):
            script.run(k, columns=Columns.MATRIX, a=script.block, extra=Extra.SPILLED)
            s_b = delayed(m, k + (script.block << (columns - 1).bit_length()))
            script.line_up(columns, script.minus_one, extra=Extra.SPILLED, party=s_b)
            tail = Mux(is_last, script.of_set(lambda p: geometry.tail(p.m - p.k)), columns)
            script.run(drains=1, emits=1, tail=tail, ends=is_last)

        def s_a_bytes(params: SdithSet, half: int) -> int:
            return min(max(params.k - half * params.n, 0), params.n)

        with (
            script.each(script.number, script.is_last_half),
            self._program.when(script.of_half(lambda p, half: s_a_bytes(p, half) > 0)),
        ):
            self._emit(self._s, s_a_bytes)
        for polynomial, ends in ((self._q, 0), (self._p, script.is_last_half)):
            with script.each(script.number, script.is_last_half):
                self._emit(polynomial, lambda p, _: p.u, ends=ends)

    def _emit(self, polynomial: Value, size: Any, **fields: Any) -> None:
        of_half, geometry = self._script.of_half, self._geometry
        count = of_half(lambda p, half: geometry.blocks(size(p, half)))
        tail = of_half(lambda p, half: geometry.tail(size(p, half)))
        self._script.run(count, a=polynomial, scalar=1, emits=1, tail=tail, **fields)
