"""Combinational pieces of modular arithmetic, shaped for six-input LUTs and carry chains."""

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value

from meds_hw.gateware.field.field import Field


def _at_least(value: Value, bound: int) -> Value:
    """`value >= bound` as plain logic, which is smaller than the carry chain of a comparator."""
    if bound >> len(value):
        return Const(0)
    result = Const(1)
    for position, bit in enumerate(value):
        result = bit & result if bound >> position & 1 else bit | result
    return result


def add_computed(plain: Value, computed: Value, width: int) -> Value:
    """The low `width` bits of a sum, written so that the logic of `computed` costs no more LUTs.

    A carry chain takes one operand past its LUTs, and that must be `plain`. Yosys swaps the
    operands of an addition as it likes, but not those of a subtraction.
    """
    return (Cat(0, plain) - ~(Cat(0, computed) | Const(0, width + 1)))[1 : width + 1]


def negated_if(
    field: Field, prime: Value, condition: Value, value: Value, otherwise: Value
) -> Value:
    """q − `value` if `condition` holds, which is q for 0, or else `otherwise`."""
    # As ~x + (q + 1), so that the choice is made in the adder's own LUTs.
    offset = Mux(condition, modulus(field, prime) + 1, 0)
    return add_computed(offset, Mux(condition, ~value, otherwise), field.width)


def wrap(m: Module, field: Field, prime: Value, value: Value, multiples: int = 2) -> Value:
    """`value` mod q, in the same cycle, for a value below `multiples` times q."""
    size = 1 << field.width
    cases = [(index, k * q) for index, q in enumerate(field.primes) for k in range(1, multiples)]
    correction = Signal(range(max(-multiple % size for _, multiple in cases) + 1))
    for index, multiple in cases:
        with m.If((prime == index) & _at_least(value, multiple)):
            m.d.comb += correction.eq(-multiple % size)
    return add_computed(value, correction, field.width)


def modulus(field: Field, prime: Value) -> Value:
    """The chosen q."""
    return Value.cast(Array(field.primes)[prime])
