"""Addition, subtraction and multiplication of field elements.

Each unit takes new operands, all below q, in every cycle, and gives the result on `o`, a register,
`latency` cycles later. `prime` must be steady from a cycle before the operands until then.
"""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.field.logic import add_computed, modulus, wrap
from meds_hw.gateware.field.reduce import Reducer


class _Unit(wiring.Component):
    prime: Signal
    a: Signal
    b: Signal
    o: Signal

    def __init__(self, field: Field, operands: str = "ab") -> None:
        self._field = field
        inputs = {name: In(field.width) for name in operands}
        super().__init__({"prime": In(field.index), **inputs, "o": Out(field.width)})


class Adder(_Unit):
    """`o` = `a` + `b` mod q."""

    latency = 2

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        total = delayed(m, self.a + self.b)
        m.d.comb += self.o.eq(delayed(m, wrap(m, self._field, delayed(m, self.prime), total)))
        return m


class Subtractor(_Unit):
    """`o` = `a` − `b` mod q."""

    latency = 2

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        q = modulus(self._field, delayed(m, self.prime))
        difference = delayed(m, self.a - self.b)
        result = add_computed(difference[:-1], Mux(difference[-1], q, 0), len(self.o))
        m.d.comb += self.o.eq(delayed(m, result))
        return m


class _ReducedProduct(_Unit):
    """One DSP with registers on both sides, and a reducer behind it."""

    def __init__(self, field: Field, operands: str) -> None:
        self.reducer = Reducer(field, 2 * field.width, lambda q: (q - 1) * q)
        self.latency = 3 + self.reducer.latency
        super().__init__(field, operands)

    def _reduce(self, m: Module, value: Value) -> Module:
        m.submodules.reducer = reducer = self.reducer
        # Kept out of the DSP, so that the reducer's first path starts at a register that is timed.
        exact = Signal(len(reducer.i), reset_less=True, attrs={"keep": 1})
        m.d.sync += exact.eq(delayed(m, value[: len(exact)]))
        m.d.comb += [reducer.prime.eq(self.prime), reducer.i.eq(exact), self.o.eq(reducer.o)]
        return m


class Multiplier(_ReducedProduct):
    """`o` = `a` · `b` mod q."""

    def __init__(self, field: Field) -> None:
        super().__init__(field, "ab")

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        return self._reduce(m, delayed(m, self.a) * delayed(m, self.b))


class MultiplyAdder(_ReducedProduct):
    """`o` = `a` · `b` + `c` mod q."""

    c: Signal

    def __init__(self, field: Field) -> None:
        super().__init__(field, "abc")

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        return self._reduce(m, delayed(m, self.a) * delayed(m, self.b) + delayed(m, self.c))
