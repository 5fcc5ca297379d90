"""How many bits packed elements take."""

from math import gcd

from meds_hw.gateware.field.field import Field

WORD = 64


def check_width(field: Field, limit: int) -> None:
    if field.width > limit:
        raise ValueError(f"elements may have at most {limit} bits, not {field.width}")


def pair_bits(field: Field) -> list[int]:
    """The bits of a packed pair, for each prime."""
    return [2 * q.bit_length() for q in field.primes]


def granule(field: Field) -> int:
    """The bits that every pair and byte is a multiple of. Positions are counted in these."""
    return gcd(8, *pair_bits(field))
