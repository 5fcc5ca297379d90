"""Polynomials over GF(2) modulo Xⁿ − 1. Bit i of an integer is the coefficient of X^i."""

from collections.abc import Iterable
from functools import reduce
from operator import xor


def low_bits(value: int, count: int) -> int:
    return value & (1 << count) - 1


def from_positions(positions: Iterable[int]) -> int:
    """The sum of X^p over the positions."""
    return reduce(xor, (1 << position for position in positions), 0)


def cyclic_product(dense: int, positions: Iterable[int], n: int) -> int:
    """`dense` times the sparse factor with these positions, which are below n.

    The product is folded once. So if `dense` has a bit n + j, that counts as coefficient j, except
    that its terms do not wrap around.
    """
    product = reduce(xor, (dense << position for position in positions), 0)
    return low_bits(product ^ product >> n, n)
