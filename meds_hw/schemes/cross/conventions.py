"""What all CROSS sets have in common, as in version 2.2 of its reference implementation.

The model and the gateware both take these choices from here.
"""

from enum import StrEnum
from typing import NamedTuple


class Problem(StrEnum):
    RSDP = "RSDP"
    """Restricted syndrome decoding: each entry of the secret is a power of g."""
    RSDPG = "RSDPG"
    """The same, with the secret in a subgroup that m exponents span."""


class ProblemRules(NamedTuple):
    p: int
    """The field's prime."""
    z: int
    """The order of g, and so the modulus of exponents."""
    g: int
    checks_v_padding: bool
    """Whether a signature is invalid if a v has a padding bit set.

    The reference means to check that for both problems, but its mask for RSDP comes out as zero.
    A later version may mend this.
    """


PROBLEMS = {
    Problem.RSDP: ProblemRules(p=127, z=7, g=2, checks_v_padding=False),
    Problem.RSDPG: ProblemRules(p=509, z=127, g=16, checks_v_padding=True),
}

SHAKES = {128: 128, 192: 256, 256: 256}
"""For each λ, which SHAKE serves as the XOF and as the hash."""
RATE_BYTES = {128: 168, 256: 136}
"""The block of each SHAKE."""

TAG_BYTES = 2
"""Every input of SHAKE ends in a tag of this length, little-endian."""
HASH_TAG = 1 << 15
"""What a hash adds to its tag. An XOF's tag is below this."""

QUARTERS = 4
"""A set without trees divides its rounds into so many groups."""
