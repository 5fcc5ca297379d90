"""What MAYO's proofs are built for."""

from meds_hw.config import CoreConfig, presets
from meds_hw.gateware.mayo.shape import MayoShape
from meds_hw.protocol import Feature
from meds_hw.schemes.mayo import SCHEME, MayoSet

PRESETS = presets(SCHEME)

_LENGTHS = {"salt_bytes": 8, "digest_bytes": 8, "tail": (1, 1, 0, 0)}
_TINY_SETS = [
    MayoSet("even", n=4, m=4, o=2, k=2, **_LENGTHS),
    MayoSet("odd", n=6, m=6, o=3, k=2, **_LENGTHS),
]
TINY = CoreConfig(_TINY_SETS, SCHEME.kind.operations | Feature.ENTROPY, parallelism=2)
TINY_SHAPE = MayoShape(TINY)

CORES = {"tiny": TINY, **PRESETS}
