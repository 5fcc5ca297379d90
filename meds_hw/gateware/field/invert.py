"""Inversion by table."""

from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.field.logic import negated_if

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
        if field.width > 16:
            raise ValueError(f"a table of inverses takes at most 16 bits, not {field.width}")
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

        if self._halved:
            odd = self.i[0]
            inverse = look_up(negated_if(field, prime, odd, self.i, self.i)[1:])
            signed = negated_if(field, prime, delayed(m, odd, 3), inverse, inverse)
            m.d.comb += self.o.eq(delayed(m, signed))
        else:
            m.d.comb += self.o.eq(look_up(self.i))
        return m
