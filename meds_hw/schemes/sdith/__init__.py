"""SDitH, the signature from syndrome decoding in the head, in its hypercube variant."""

from meds_hw.protocol import Feature, Opcode, SchemeKind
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

_SIGNED = ("salt", "h2", "aux", "alpha", "beta", "paths", "commitments")
"""The last two are hashed again from the roots, while the others leave."""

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
    stages=("hash", "expand", "merge", "multiply"),
    orders=dict.fromkeys((Opcode.SIGN, Opcode.SIGN_RESIDENT, Opcode.SIGN_PRECOMPUTED), _SIGNED),
    short_seeds=Feature.SIGN,
    precomputes=True,
    checks_keys=True,
    judges_keys=True,
    expected_cycles=expected_cycles,
    longest_silence=longest_silence,
    figures=FIGURES,
)
