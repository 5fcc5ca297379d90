"""Sums of bytes, mod a prime or by XOR, on one carry chain for both."""

from dataclasses import dataclass

from amaranth import Module, Mux, Value

from meds_hw.gateware.field.field import Field
from meds_hw.gateware.field.logic import add_computed, wrap

_BITS = 8
_ONES = (1 << _BITS) - 1


@dataclass(frozen=True)
class ByteSums:
    """Adds and subtracts mod `prime` while the bit `modular` is high, and else by XOR.

    All is combinational, and must be built outside any `m.If`. Modular operands are below the
    prime, which has eight bits. Without a prime, only XOR is built.
    """

    m: Module
    prime: int | None
    modular: Value

    def carrying(self, a: Value) -> Value:
        """The bits of `a` that make carries. In a register, they cost no LUT."""
        return Mux(self.modular, a, 0)

    def unreduced(self, a: Value, carrying: Value, b: Value) -> Value:
        """The nine bits of a + b, given `carrying(a)`."""
        if self.prime is None:
            return a ^ b
        return add_computed(carrying, a ^ carrying ^ b, _BITS + 1)

    def reduced(self, total: Value) -> Value:
        """The element for a `total` below twice the prime."""
        if self.prime is None:
            return total[:_BITS]
        # An index past the field's one prime leaves the total as it is.
        return wrap(self.m, Field((self.prime,)), ~self.modular, total)

    def add(self, a: Value, b: Value) -> Value:
        return self.reduced(self.unreduced(a, self.carrying(a), b))

    def subtract(self, a: Value, b: Value) -> Value:
        if self.prime is None:
            return a ^ b
        minuend = Mux(self.modular, a, _ONES)  # Nothing is borrowed from all ones.
        difference = minuend - (a ^ minuend ^ b)
        return (difference[:_BITS] - Mux(difference[_BITS], -self.prime & _ONES, 0))[:_BITS]
