"""The reference implementation's cases on both presets. The shared tests run NIST's records."""

import pytest

from meds_hw.host import kat
from meds_hw.schemes.cross import SCHEME
from tests.cross import vectors
from tests.schemes.cases import KeyInCommand, ResidentKey
from tests.schemes.runs import preset_device

SAMPLE = {
    "CROSS-RSDPG-128-fast-damaged and non-canonical inputs",
    "CROSS-RSDPG-128-fast-message of 167 bytes",
    "CROSS-RSDP-128-small-the last round is opened",
}
"""What the default tier runs, on `compact`."""
assert set(map(str, vectors.CASES)) >= SAMPLE


def in_sample(preset, case, way):
    return (preset, way) == ("compact", KeyInCommand) and str(case) in SAMPLE


@pytest.mark.parametrize(
    ("preset", "case", "way"),
    [
        pytest.param(
            name,
            case,
            way,
            id=f"{name}-{case}-{way.__name__}",
            marks=[] if in_sample(name, case, way) else [pytest.mark.slow],
        )
        for name, preset in SCHEME.presets.items()
        for case in vectors.CASES
        for way in (KeyInCommand, ResidentKey)
        if case.params in preset.sets
    ],
)
def test_case(preset, case, way):
    vectors.check_case(case, way(preset_device(SCHEME, preset)))


def test_the_references_own_file():
    with vectors.KAT_FILE.open() as file:
        (record,) = kat.read_records(file)
    assert kat.run_record(preset_device(SCHEME, "compact"), record).passed
