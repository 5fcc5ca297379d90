"""Sizes at which the shared blocks are proved. A scheme's own are in its folder."""

from formal.bench import Bench
from meds_hw.gateware.field.field import Field

FIELD = Field((4093, 2039))
"""Two primes of different widths, 12 and 11 bits, between which a block chooses at run time."""

MATRIX_SIZES = (14, 22, 30)
"""The n of the matrix proofs that take one size at a time. The others take any up to `MAX_N`."""
MAX_N = max(MATRIX_SIZES)


def any_even_size(b: Bench, max_n: int):
    """An even n from 4 to `max_n`, for all time."""
    return b.constant(range(2, max_n // 2 + 1), "half_n") * 2
