"""CROSS, the signature from syndrome decoding with restricted errors."""

from meds_hw.protocol import Feature, SchemeKind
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
    stages=("expand", "commit", "seeds", "sample", "multiply", "respond"),
    short_seeds=Feature.SIGN,
    precomputes=True,
    message_first=True,
    expected_cycles=expected_cycles,
    longest_silence=longest_silence,
    figures=FIGURES,
)
