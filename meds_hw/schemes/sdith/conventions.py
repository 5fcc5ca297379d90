"""The constants that SDitH's bytes depend on: its fields, its hashes and its sampling."""

from enum import IntEnum
from typing import NamedTuple

BINARY_ORDER = 256
BINARY_MODULUS = 0x11B
"""x⁸ + x⁴ + x³ + x + 1, which makes GF(256)."""
BINARY_GENERATOR = 0b11
PRIME_ORDER = 251

POINT_BYTES = 4
"""A *point* is an element of the field's extension. p0 p1 p2 p3 is p0 + p1·U + (p2 + p3·U)·Z."""


class Extension(NamedTuple):
    u_squared: tuple[int, int]
    """Its coefficients of 1 and U."""
    z_squared: tuple[int, int, int, int]
    """As a point."""


EXTENSIONS = {
    BINARY_ORDER: Extension(u_squared=(0x20, 1), z_squared=(0, 0x20, 1, 0)),
    PRIME_ORDER: Extension(u_squared=(2, 0), z_squared=(1, 1, 0, 0)),
}
"""By the field's order."""


class HashPrefix(IntEnum):
    """The byte before a hash's input."""

    COMMITMENT = 0
    H1 = 1
    H2 = 2
    TREE = 3


class Hashes(NamedTuple):
    """Rates are in bytes."""

    hash_name: str
    hash_rate: int
    xof_name: str
    xof_rate: int


HASHES = {
    16: Hashes("sha3_256", 136, "shake_128", 168),
    24: Hashes("sha3_384", 104, "shake_256", 136),
    32: Hashes("sha3_512", 72, "shake_256", 136),
}
"""By the length of a seed."""

INDEX_BYTES = 2
"""The number of a repetition, a node or a leaf is hashed as so many bytes, little-endian."""

HIDDEN_LEAF_STRIDE = 8
"""Each repetition takes so many bytes of the second challenge, and uses only the first."""

VALUE_TAPE_ELEMENTS = 4096
"""In GF(251), key generation draws so many before it reads the first position."""


def chunk_bytes(count: int) -> int:
    """A draw of `count` elements of GF(251) moves its stream on by a multiple of this."""
    return count + count // 32
