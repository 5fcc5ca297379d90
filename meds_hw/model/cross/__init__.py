"""CROSS in NumPy: the readable statement of the scheme, byte for byte that of its version 2.2.

Vectors are rows. Exponents are numbers mod z, and all other entries are numbers mod p.
"""

from meds_hw.model.cross.keys import keygen
from meds_hw.model.cross.signing import expand_seed, sign
from meds_hw.model.cross.verifying import verify

__all__ = ["expand_seed", "keygen", "sign", "verify"]
