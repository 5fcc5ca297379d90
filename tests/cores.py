"""The small core that the whole-core tests share."""

from meds_hw.config import ALL_OPERATIONS, CoreConfig
from meds_hw.params import TOY, ParameterSet
from meds_hw.protocol import Feature

# With such primes, redraws, restarts, retries and zero pivots happen all the time.
TINY = ParameterSet("tiny", q=13, n=4, s=3, t=21, w=5, tree_seed_bytes=8, digest_bytes=24)
ODD = ParameterSet("odd", q=19, n=6, s=4, t=9, w=3, tree_seed_bytes=24)

SMALL_SETS = (TINY, ODD, TOY)
SMALL = CoreConfig(SMALL_SETS, ALL_OPERATIONS | Feature.ENTROPY)
