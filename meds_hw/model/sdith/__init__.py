"""SDitH in NumPy: the readable statement of the scheme, byte for byte that of its version 1.1.

Where the authors' reference implementation departs from their specification, this follows it.
"""

from meds_hw.model.sdith.keys import key_is_sound, keygen
from meds_hw.model.sdith.signing import expand_seed, sign
from meds_hw.model.sdith.verifying import verify

__all__ = ["expand_seed", "key_is_sound", "keygen", "sign", "verify"]
