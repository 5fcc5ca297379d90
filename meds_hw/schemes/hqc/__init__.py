"""HQC, the KEM from quasi-cyclic codes in the Hamming metric."""

from meds_hw.protocol import Feature, Opcode, SchemeKind
from meds_hw.schemes.description import Preset, Scheme
from meds_hw.schemes.hqc.estimates import expected_cycles, longest_silence
from meds_hw.schemes.hqc.figures import FIGURES
from meds_hw.schemes.hqc.limits import check_limits
from meds_hw.schemes.hqc.sets import HQC_1, HQC_3, HQC_5, STANDARD_SETS, HqcSet

__all__ = ["HQC_1", "HQC_3", "HQC_5", "HqcSet"]

_ENCAPSULATED = ("v", "u", "salt", "shared secret")
"""v needs the first two noise vectors and u the last, so each leaves as it is computed."""

_TO_DECAPSULATE = ("salt", "u", "v")

SCHEME = Scheme(
    title="HQC",
    number=1,
    kind=SchemeKind.KEM,
    version="5.1",
    standing="Chosen by NIST in March 2025 to be FIPS 207. Its bytes may still change.",
    set_class=HqcSet,
    sets=STANDARD_SETS,
    presets={"fast": Preset(STANDARD_SETS, 14), "compact": Preset((HQC_1,), 10)},
    # Two lanes share each memory of the dense factors.
    parallelisms=(2, 4, 6, 8, 10, 12, 14, 16),
    parallelism_means="lanes of the multiplier",
    check_limits=check_limits,
    core="meds_hw.gateware.hqc.core:HqcCore",
    model="meds_hw.model.hqc",
    stages=("hash", "expand", "sample", "multiply", "decode"),
    orders={
        Opcode.ENCAPSULATE: _ENCAPSULATED,
        Opcode.ENCAPSULATE_RESIDENT: _ENCAPSULATED,
        Opcode.DECAPSULATE: ("secret key", *_TO_DECAPSULATE),
        Opcode.DECAPSULATE_RESIDENT: _TO_DECAPSULATE,
    },
    short_seeds=Feature(0),
    expected_cycles=expected_cycles,
    longest_silence=longest_silence,
    figures=FIGURES,
)
