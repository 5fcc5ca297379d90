"""MAYO in NumPy: the readable statement of the scheme, byte for byte that of its round 3."""

from meds_hw.model.mayo.keys import keygen
from meds_hw.model.mayo.signature import Signer, expand_seed, sign, verify

__all__ = ["Signer", "expand_seed", "keygen", "sign", "verify"]
