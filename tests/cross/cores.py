"""The tiny sets and the small core that CROSS is tested on.

Each s, y and v of theirs ends in padding bits. The trees have no more slots than their longest
cover takes, so many signatures fill them all.
"""

from meds_hw.config import CoreConfig
from meds_hw.protocol import Feature
from meds_hw.schemes.cross import CROSS_RSDPG_128_FAST, SCHEME, CrossSet
from tests.schemes.subjects import Subject

BRIEF = CrossSet(
    "brief", "RSDPG", 128, n=12, k=7, m=5, t=5, w=2, slots=2, trees=False,
    window=22, matrix_window=54,
)  # fmt: skip
"""Three of its quarters are a single round."""

UNEVEN = CrossSet(
    "uneven", "RSDP", 128, n=19, k=10, m=19, t=11, w=8, slots=6, trees=True, window=151
)
"""Its leaves lie at three depths. A round's u′ fills the first block of its stream to the last
byte, so one dropped candidate calls for another block, in about one round of seven."""

DEEP = CrossSet(
    "deep", "RSDPG", 192, n=27, k=17, m=9, t=21, w=17, slots=10, trees=True,
    window=35, matrix_window=186,
)  # fmt: skip
"""Inner nodes follow a leaf in its tree's numbering, and its vectors span several eights."""

WIDE = CrossSet("wide", "RSDP", 256, n=26, k=9, m=26, t=10, w=6, slots=6, trees=False, window=113)
"""Its syndrome is longer than k, and its rounds spill into another block as `UNEVEN`'s do."""

SMALL = CoreConfig([BRIEF, UNEVEN, DEEP, WIDE], SCHEME.kind.operations | Feature.ENTROPY)

SUBJECT = Subject(core=SMALL, quickest=BRIEF, stressed=SMALL.sets, standard=CROSS_RSDPG_128_FAST)
