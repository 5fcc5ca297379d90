"""SDitH, the signature from syndrome decoding in the head, in its hypercube variant."""

from meds_hw.protocol import Feature, SchemeKind
from meds_hw.schemes.description import Preset, Scheme
from meds_hw.schemes.sdith.estimates import expected_cycles, longest_silence
from meds_hw.schemes.sdith.figures import FIGURES
from meds_hw.schemes.sdith.limits import check_limits
from meds_hw.schemes.sdith.sets import (
    LEVEL_1_SETS,
    SDITH_L1_GF251,
    SDITH_L1_GF256,
    SDITH_L3_GF251,
    SDITH_L3_GF256,
    SDITH_L5_GF251,
    SDITH_L5_GF256,
    STANDARD_SETS,
    SdithSet,
)

__all__ = [
    "SDITH_L1_GF251",
    "SDITH_L1_GF256",
    "SDITH_L3_GF251",
    "SDITH_L3_GF256",
    "SDITH_L5_GF251",
    "SDITH_L5_GF256",
    "SdithSet",
]

SCHEME = Scheme(
    title="SDitH",
    number=4,
    kind=SchemeKind.SIGNATURE,
    version="1.1, hypercube",
    standing="Superseded by another algorithm, and reported to miss its levels: for research only.",
    set_class=SdithSet,
    sets=STANDARD_SETS,
    presets={"fast": Preset(STANDARD_SETS, 4), "compact": Preset(LEVEL_1_SETS, 2)},
    parallelisms=(2, 4),
    parallelism_means="Keccak cores",
    check_limits=check_limits,
    core="meds_hw.gateware.sdith.core:SdithCore",
    model="meds_hw.model.sdith",
    stages=("hash", "expand", "accumulate", "multiply", "evaluate"),
    short_seeds=Feature.SIGN,
    precomputes=True,
    checks_keys=True,
    judges_keys=True,
    expected_cycles=expected_cycles,
    longest_silence=longest_silence,
    figures=FIGURES,
)
