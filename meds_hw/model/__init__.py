"""Every scheme in NumPy, byte for byte. The operations here take a set of any scheme.

Each scheme's readable statement is the package that its `Scheme.model` names. The gateware is
tested against it. It is not constant-time, so keep real secrets out of it.
"""

from meds_hw.model import codec, linalg, sampling, tree
from meds_hw.model.kem import decapsulate, encapsulate
from meds_hw.model.keys import expand_seed, key_is_sound, keygen
from meds_hw.model.signature import sign, verify

__all__ = [
    "codec",
    "decapsulate",
    "encapsulate",
    "expand_seed",
    "key_is_sound",
    "keygen",
    "linalg",
    "sampling",
    "sign",
    "tree",
    "verify",
]
