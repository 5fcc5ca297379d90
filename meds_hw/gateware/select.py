"""Choosing one of several values."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from amaranth import Cat, Mux, Value


def select(index: Value, options: Sequence[Value | int]) -> Value:
    """`options[index]`, or any of them if the index is out of range.

    A tree of two-way choices, which takes fewer LUTs than the decoder that an `Array` becomes.
    """
    if len(options) == 1:
        return Value.cast(options[0])
    bit = (len(options) - 1).bit_length() - 1
    return Mux(index[bit], select(index, options[1 << bit :]), select(index, options[: 1 << bit]))


def select_one_hot(choice: Value, options: Sequence[Value | int]) -> Value:
    """The option whose bit of `choice` is set. With none set it is 0, or else the only option."""
    if len(options) == 1:
        return Value.cast(options[0])
    return reduce(or_, (Mux(choice[k], option, 0) for k, option in enumerate(options)))


def lowest_bit(bits: Value) -> Value:
    """`bits` with all but the lowest of its ones cleared."""
    return Cat(bits[k] & ~bits[:k].any() for k in range(len(bits)))
