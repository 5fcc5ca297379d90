"""Sparse times dense in GF(2)[X]/(X^n - 1).

The product is the sum of the dense factor's rotations, one for each position of the sparse one.
`loader` stores a dense factor with its beginning repeated after its end, so that any stretch of a
rotation lies in consecutive words. The product is made a chunk at a time: in each pass of the
`schedule`, every `lane` reads the chunk's stretch for one of the `positions`, and the `accumulator`
sums them.
"""

from meds_hw.gateware.poly.cyclic.geometry import factor_words
from meds_hw.gateware.poly.cyclic.multiplier import CyclicMultiplier

__all__ = ["CyclicMultiplier", "factor_words"]
