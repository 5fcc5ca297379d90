"""The tiny sets and small cores that HQC is tested on.

The shared tests expect every ciphertext to decapsulate. So a set of theirs has one high weight at
most, and the sets on which decoding often fails have a core of their own.
"""

from meds_hw.config import CoreConfig
from meds_hw.protocol import Feature
from meds_hw.schemes.hqc import HQC_1, SCHEME, HqcSet
from tests.schemes.subjects import Subject

QUIET = HqcSet("quiet", n=1571, w=9, w_r=11, k=8, t=2, copies=1)
HEAVY_KEY = HqcSet("heavy-key", n=3841, w=70, w_r=5, k=8, t=1, copies=3)
"""Most keys have a candidate that repeats a position. One bit of a vector is in its last word."""
HEAVY_NOISE = HqcSet("heavy-noise", n=3896, w=3, w_r=75, k=24, t=3, copies=1)
"""Most encapsulations replace a position. Vectors have no padding bits."""

SMALL = CoreConfig(
    [QUIET, HEAVY_KEY, HEAVY_NOISE], SCHEME.kind.operations | Feature.ENTROPY, parallelism=4
)

SUBJECT = Subject(core=SMALL, quickest=QUIET, stressed=SMALL.sets, standard=HQC_1)

NOISY_SETS = (
    HqcSet("noisy", n=1571, w=19, w_r=21, k=8, t=2, copies=1),
    HqcSet("noisy-15", n=5903, w=39, w_r=44, k=16, t=15, copies=1),
    HqcSet("noisy-29", n=11527, w=56, w_r=62, k=32, t=29, copies=1),
    HqcSet("noisy-7-copies", n=8971, w=61, w_r=67, k=8, t=1, copies=7),
)
"""About t of their blocks decode wrongly. Two have the Reed–Solomon codes of HQC-1 and HQC-5."""

CROWDED = HqcSet("crowded", n=1283, w=196, w_r=255, k=8, t=1, copies=1)
"""About half its keys need more than the spare candidates. No ciphertext of it decapsulates."""

HARSH = CoreConfig([*NOISY_SETS, CROWDED], parallelism=12)
"""Unlike `SMALL` and `compact`, it has two sponges and wide lanes, as `fast` does."""
