"""The tiny sets and small cores that MAYO is tested on.

A wrong signature is valid with a chance of 16^-m. The shared tests take some twenty to be invalid
without asking the model, so m is at least 6: one of them is then valid once in a million seeds.
Each tail but that of `REDUCIBLE` makes z's polynomial irreducible, as in the standard sets.
"""

from dataclasses import replace

from meds_hw.config import CoreConfig
from meds_hw.protocol import Feature
from meds_hw.schemes.mayo import MAYO_2, SCHEME, MayoSet
from tests.schemes.subjects import Subject

SQUARE = MayoSet("square", n=8, m=6, o=2, k=3, salt_bytes=8, digest_bytes=8, tail=(13, 10, 14, 2))
"""A has no free column, so one attempt in fifteen fails."""

ODD = MayoSet(
    "odd",
    n=10,
    m=8,
    o=3,
    k=3,
    salt_bytes=16,
    digest_bytes=24,
    tail=(14, 15, 7, 3),
    labels=((4,), (1, 3), (5, 0, 2)),
)
"""v, v·o and k·o are odd, and A has one free column."""

ROOMY = MayoSet(
    "roomy",
    n=16,
    m=20,
    o=4,
    k=6,
    salt_bytes=40,
    digest_bytes=64,
    tail=(11, 13, 6, 11),
    labels=(
        (7,),
        (20, 2),
        (11, 16, 0),
        (3, 9, 18, 13),
        (15, 5, 12, 1, 19),
        (8, 17, 4, 14, 10, 6),
    ),
)
"""A has four free columns. The salt's hash and an attempt's take two blocks each."""

SMALL = CoreConfig([SQUARE, ODD, ROOMY], SCHEME.kind.operations | Feature.ENTROPY, parallelism=2)

SUBJECT = Subject(core=SMALL, quickest=SQUARE, stressed=SMALL.sets, standard=MAYO_2)

OLDER = MayoSet(
    "older", n=16, m=12, o=7, k=2, salt_bytes=24, digest_bytes=32, tail=(11, 6, 3, 7), linear=False
)
"""As in round 2: the labels are in order, and there is no Λ."""

TALL = MayoSet("tall", n=22, m=86, o=8, k=11, salt_bytes=32, digest_bytes=48, tail=(15, 14, 3, 7))
"""An m-vector is more than one word of a bank."""

SECOND = CoreConfig([OLDER, TALL], parallelism=5)

LEAST = MayoSet("least", n=4, m=4, o=2, k=2, salt_bytes=8, digest_bytes=8, tail=(15, 5, 13, 13))
LARGEST = MayoSet(
    "largest", n=154, m=160, o=14, k=12, salt_bytes=40, digest_bytes=64, tail=(15, 13, 3, 6)
)
LONGEST = replace(LARGEST, name="longest", n=176, m=80, o=16)
MOST_OIL = replace(LARGEST, name="most-oil", n=34, o=17, salt_bytes=8)

REDUCIBLE = replace(LEAST, name="reducible", tail=(1, 0, 0, 0), linear=False)
BARREN_KEY = (40_851).to_bytes(8, "little")
"""A key of `REDUCIBLE` that can never sign: z + 1 divides z's polynomial and every column of A."""
