"""Choosing one of several values."""

from collections.abc import Sequence

from amaranth import Mux, Value


def select(index: Value, options: Sequence[Value | int]) -> Value:
    """`options[index]`, or any of them if the index is out of range.

    A tree of two-way choices, which takes fewer LUTs than the decoder that an `Array` becomes.
    """
    if len(options) == 1:
        return Value.cast(options[0])
    bit = (len(options) - 1).bit_length() - 1
    return Mux(index[bit], select(index, options[1 << bit :]), select(index, options[: 1 << bit]))
