"""The choices that differ between versions of HQC's specification, here those of version 5.1.

The model and the gateware both take them from here. The weights are with the sets, in `sets`.
"""

DOMAIN_G = 0x00
DOMAIN_H = 0x01
DOMAIN_I = 0x02
DOMAIN_J = 0x03
"""The byte that follows each hash's input, before SHA-3's own padding."""

FIELD_MODULUS = 0x11B
"""The Reed–Solomon code's field is GF(2)[x] modulo this, whose bit i is the coefficient of x^i."""
FIELD_GENERATOR = 0x03
"""The primitive element α."""

RM_INDEX_MASK = 7
"""Bit j of a Reed–Muller word is the value at the point j XOR this."""

SEED_BYTES = 32
"""The length of every seed, and so of a secret key, and of a shared secret."""
SALT_BYTES = 16

SPARE_CANDIDATES = 32
"""How many candidates beyond 2w the core always reads for the two key vectors together.

That hides how many it dropped. On the standard sets they fall short with a chance under 2⁻¹²⁸.
"""
