"""The tiny sets and small cores that SDitH is tested on.

With few leaves, most signatures hide the last one in some repetition. A signature that hides it in
every repetition is valid for any syndrome, so each set of the small core has 4,096 challenges.
"""

from dataclasses import replace

import pytest

from meds_hw.config import CoreConfig
from meds_hw.protocol import Feature
from meds_hw.schemes.sdith import SCHEME, SDITH_L1_GF256, SdithSet
from tests.schemes.subjects import Subject, name_of, slow_unless

WHOLE = SdithSet("whole", q=256, seed_size=16, m=19, k=10, w=5, d=1, t=2, tau=4, depth=3)
"""The secret has one half, and a share has no gap."""

HALVED = SdithSet("halved", q=251, seed_size=24, m=26, k=15, w=6, d=2, t=3, tau=3, depth=4)
"""s_A ends in the second half, as in the standard sets. The gap is one element."""

GAPPED = SdithSet("gapped", q=251, seed_size=32, m=44, k=26, w=12, d=2, t=4, tau=4, depth=3)
"""As at level 5, the gap is two elements. A share takes two blocks of the XOF."""

SMALL = CoreConfig([WHOLE, HALVED, GAPPED], SCHEME.kind.operations | Feature.ENTROPY, parallelism=2)

SUBJECT = Subject(core=SMALL, quickest=WHOLE, stressed=SMALL.sets, standard=SDITH_L1_GF256)

WHOLE_PRIME = replace(WHOLE, name="whole-prime", q=251, k=11, t=1, tau=3, depth=4)
"""The gap is three elements."""
HALVED_BINARY = replace(GAPPED, name="halved-binary", q=256)
SCARCE = SdithSet("scarce", q=251, seed_size=16, m=46, k=40, w=20, d=2, t=4, tau=3, depth=5)
"""A share nearly fills its one block of the XOF, so one repetition in six has a leaf run short."""

SECOND = CoreConfig([WHOLE_PRIME, HALVED_BINARY, HALVED, SCARCE], parallelism=4)

TINY_SETS = tuple(dict.fromkeys(SMALL.sets + SECOND.sets))
PRIME_SETS = tuple(params for params in TINY_SETS if params.is_prime)

LEAST = SdithSet("least", q=251, seed_size=16, m=2, k=1, w=1, d=1, t=1, tau=2, depth=3)
FULL = SdithSet("full", q=256, seed_size=24, m=256, k=255, w=156, d=1, t=4, tau=2, depth=7)
"""Every byte is a position, and the syndrome is one element."""
MANY = SdithSet("many", q=251, seed_size=32, m=494, k=1, w=2, d=2, t=4, tau=34, depth=5)
"""H is one long row, and s_A ends in the first half."""


def on_each(sets):
    """Run a test for each `params`. Those that the small core lacks are in the slow tier."""
    cases = [slow_unless(params in SMALL.sets, params) for params in sets]
    return pytest.mark.parametrize("params", cases, ids=name_of)
