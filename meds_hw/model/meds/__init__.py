"""MEDS in NumPy: the readable statement of the scheme, byte for byte that of its version 1.1."""

from meds_hw.model.meds.keys import keygen
from meds_hw.model.meds.signature import expand_seed, sign, verify

__all__ = ["expand_seed", "keygen", "sign", "verify"]
