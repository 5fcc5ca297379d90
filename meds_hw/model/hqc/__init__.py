"""HQC in Python: the readable statement of the scheme, byte for byte that of its version 5.1.

A vector is an integer, as in `meds_hw.model.cyclic`, and a sparse one is a list of its positions.
"""

from meds_hw.model.hqc.kem import decapsulate, encapsulate
from meds_hw.model.hqc.keys import keygen

__all__ = ["decapsulate", "encapsulate", "keygen"]
