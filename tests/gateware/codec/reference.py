"""Packing, stated plainly."""

import pytest

from meds_hw.gateware.field.field import Field

# Between them, positions move in steps of 2, 4 and 8 bits.
each_field = pytest.mark.parametrize(
    "field",
    [Field((4093, 2039)), Field((4093,)), Field((1021, 13)), Field((16381, 8191, 17))],
    ids=lambda field: "+".join(map(str, field.primes)),
)


def pack(values, bits):
    number = sum(value << bits * index for index, value in enumerate(values))
    return number.to_bytes((bits * len(values) + 7) // 8, "little")
