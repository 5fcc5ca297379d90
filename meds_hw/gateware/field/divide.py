"""Division, a bit at a time, for where it is rare."""

from typing import Any

from amaranth import Array, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.field.logic import add_computed, wrap
from meds_hw.gateware.probes import expose


class Divider(wiring.Component):
    """For each `i`, `o` gives `numerator` / `denominator` mod q; x / 0 is 0.

    `o` is offered `latency` cycles after `i` was taken, whatever the operands, and `i` is ready
    again once `o` has been taken. `prime` must be steady from a cycle before `i` until then.

    It needs no DSP and no memory. The quotient is numerator · denominator^(q−2): for each bit of
    that exponent, `quotient` · `power` and `power` · `power` are formed by doubling and adding,
    taking turns in the two stages of one loop.
    """

    prime: Signal
    i: Any
    o: Any

    def __init__(self, field: Field) -> None:
        self._field = field
        self.latency = 2 * (field.width + 1) * field.width + 1
        fraction = data.StructLayout({"numerator": field.width, "denominator": field.width})
        super().__init__(
            {
                "prime": In(field.index),
                "i": In(stream.Signature(fraction)),
                "o": Out(stream.Signature(field.width)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        field, width = self._field, self._field.width
        prime = delayed(m, self.prime)
        exponent = Value.cast(Array(q - 2 for q in field.primes)[prime])

        quotient, power = self.o.payload, Signal(width)
        exponent_bit = Signal(range(width))
        factor_bit = Signal(range(width), init=width - 1)
        squaring = Signal()

        total, product = Signal(width + 2), Signal(width)
        add = Mux(squaring, power, quotient).bit_select(factor_bit, 1)
        m.d.sync += [total.eq(0), product.eq(wrap(m, field, prime, total, 3))]

        with m.FSM() as fsm:
            with m.State("idle"):
                m.d.comb += self.i.ready.eq(1)
                with m.If(self.i.valid):
                    m.d.sync += quotient.eq(self.i.payload.numerator)
                    m.d.sync += power.eq(self.i.payload.denominator)
                    m.next = "multiply"

            with m.State("multiply"):
                m.d.sync += total.eq(add_computed(product << 1, Mux(add, power, 0), len(total)))
                m.d.sync += squaring.eq(~squaring)
                with m.If(squaring):
                    m.d.sync += factor_bit.eq(factor_bit - 1)
                    with m.If(factor_bit == 0):
                        m.d.sync += factor_bit.eq(width - 1)
                        m.next = "keep product"

            with m.State("keep product"):
                with m.If(exponent.bit_select(exponent_bit, 1)):
                    m.d.sync += quotient.eq(product)
                m.next = "keep square"

            with m.State("keep square"):
                m.d.sync += [power.eq(product), exponent_bit.eq(exponent_bit + 1)]
                m.next = "multiply"
                with m.If(exponent_bit == width - 1):
                    m.d.sync += exponent_bit.eq(0)
                    m.next = "done"

            with m.State("done"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(self.o.ready):
                    m.next = "idle"
        expose(self, fsm=fsm, exponent_bit=exponent_bit, factor_bit=factor_bit, squaring=squaring)
        return m
