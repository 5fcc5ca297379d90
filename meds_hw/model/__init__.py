"""MEDS in NumPy: the readable statement of the scheme, byte for byte that of its version 1.1.

The gateware is tested against this model. It is not constant-time, so keep real secrets out of it.
"""

from meds_hw.model.keys import keygen
from meds_hw.model.signature import sign, verify

__all__ = ["keygen", "sign", "verify"]
