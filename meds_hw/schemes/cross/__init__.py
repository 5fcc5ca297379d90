"""CROSS, the signature from syndrome decoding with restricted errors."""

from meds_hw.protocol import Feature, Opcode, SchemeKind
from meds_hw.schemes.cross.estimates import expected_cycles, longest_silence
from meds_hw.schemes.cross.figures import FIGURES
from meds_hw.schemes.cross.limits import check_limits
from meds_hw.schemes.cross.sets import (
    CROSS_RSDP_128_BALANCED,
    CROSS_RSDP_128_FAST,
    CROSS_RSDP_128_SMALL,
    CROSS_RSDP_192_BALANCED,
    CROSS_RSDP_192_FAST,
    CROSS_RSDP_192_SMALL,
    CROSS_RSDP_256_BALANCED,
    CROSS_RSDP_256_FAST,
    CROSS_RSDP_256_SMALL,
    CROSS_RSDPG_128_BALANCED,
    CROSS_RSDPG_128_FAST,
    CROSS_RSDPG_128_SMALL,
    CROSS_RSDPG_192_BALANCED,
    CROSS_RSDPG_192_FAST,
    CROSS_RSDPG_192_SMALL,
    CROSS_RSDPG_256_BALANCED,
    CROSS_RSDPG_256_FAST,
    CROSS_RSDPG_256_SMALL,
    LEVEL_1_SETS,
    STANDARD_SETS,
    CrossSet,
)
from meds_hw.schemes.description import Preset, Scheme

__all__ = [
    "CROSS_RSDPG_128_BALANCED",
    "CROSS_RSDPG_128_FAST",
    "CROSS_RSDPG_128_SMALL",
    "CROSS_RSDPG_192_BALANCED",
    "CROSS_RSDPG_192_FAST",
    "CROSS_RSDPG_192_SMALL",
    "CROSS_RSDPG_256_BALANCED",
    "CROSS_RSDPG_256_FAST",
    "CROSS_RSDPG_256_SMALL",
    "CROSS_RSDP_128_BALANCED",
    "CROSS_RSDP_128_FAST",
    "CROSS_RSDP_128_SMALL",
    "CROSS_RSDP_192_BALANCED",
    "CROSS_RSDP_192_FAST",
    "CROSS_RSDP_192_SMALL",
    "CROSS_RSDP_256_BALANCED",
    "CROSS_RSDP_256_FAST",
    "CROSS_RSDP_256_SMALL",
    "CrossSet",
]

_DIGESTS = ("salt", "commitment digest", "response digest")

_GIVEN = (*_DIGESTS, "responses", "opened commitments", "path", "proof")
"""The responses leave while b is being drawn, and the cover is found meanwhile."""

_TAKEN = (*_DIGESTS, "path", "opened commitments", "proof")
"""The seeds grow and are hashed while the rest comes in. The sampler first draws W and V, and only
then unpacks the syndrome and the responses."""

SCHEME = Scheme(
    title="CROSS",
    number=3,
    kind=SchemeKind.SIGNATURE,
    version="2.2",
    standing="Out of NIST's process since round 2. No standard: for research and evaluation.",
    set_class=CrossSet,
    sets=STANDARD_SETS,
    presets={"fast": Preset(STANDARD_SETS, 3), "compact": Preset(LEVEL_1_SETS, 2)},
    parallelisms=(2, 3),
    parallelism_means="Keccak cores",
    check_limits=check_limits,
    core="meds_hw.gateware.cross.core:CrossCore",
    model="meds_hw.model.cross",
    stages=("expand", "answer", "commit", "sample", "multiply"),
    orders={
        Opcode.SIGN: _GIVEN,
        Opcode.SIGN_RESIDENT: _GIVEN,
        Opcode.SIGN_PRECOMPUTED: _GIVEN,
        Opcode.VERIFY: ("public seed", *_TAKEN, "syndrome", "responses"),
        Opcode.VERIFY_RESIDENT: (*_TAKEN, "responses"),
    },
    short_seeds=Feature.SIGN,
    precomputes=True,
    message_first=True,
    expected_cycles=expected_cycles,
    longest_silence=longest_silence,
    figures=FIGURES,
)
