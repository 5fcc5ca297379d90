"""Inversion by table."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.field.field import Field
from meds_hw.gateware.field.reduce import modulus
from meds_hw.gateware.ram import delayed

_WHOLE_TABLE_WORDS = 4096
"""Up to this size, halving the table would save too little block RAM to be worth its LUTs."""


class Inverter(wiring.Component):
    """`o` is the inverse of `i` mod q, `latency` cycles later; 0 gives 0.

    A new input, below q, is taken every cycle. `prime` must be steady from a cycle before the input
    until its result has come out.

    The inverses are in a block ROM with registers on both sides. A large one holds the even
    elements only: an odd x has the inverse −(q − x)⁻¹.
    """

    prime: Signal
    i: Signal
    o: Signal

    def __init__(self, field: Field) -> None:
        self._field = field
        self._halved = len(field.primes) << field.width > _WHOLE_TABLE_WORDS
        self.latency = 4 if self._halved else 3
        super().__init__({"prime": In(field.index), "i": In(field.width), "o": Out(field.width)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        field, prime = self._field, delayed(m, self.prime)
        elements = range(0, 1 << field.width, 2 if self._halved else 1)
        m.submodules.table = table = memory.Memory(
            shape=field.width,
            depth=len(elements) << len(prime),
            init=[pow(x, -1, q) if 0 < x < q else 0 for q in field.primes for x in elements],
            attrs={"rom_style": "block"},
        )
        port = table.read_port()

        def look_up(index: Value) -> Value:
            m.d.comb += port.addr.eq(delayed(m, Cat(index, prime)))
            return delayed(m, port.data)

        def negated_if(condition: Value, value: Value) -> Value:
            # q − x as ~x + (q + 1), so that one adder serves both cases.
            offset = Mux(condition, modulus(field, prime) + 1, 0)
            return ((value ^ condition.replicate(field.width)) + offset)[: field.width]

        if self._halved:
            odd = self.i[0]
            inverse = look_up(negated_if(odd, self.i)[1:])
            m.d.comb += self.o.eq(delayed(m, negated_if(delayed(m, odd, 3), inverse)))
        else:
            m.d.comb += self.o.eq(look_up(self.i))
        return m
