"""The reference implementation's cases on both presets. The shared tests run NIST's records."""

import pytest

from meds_hw.host import kat
from meds_hw.schemes.sdith import SCHEME
from tests.schemes.cases import KeyInCommand, ResidentKey, on_each_preset
from tests.schemes.runs import preset_device
from tests.sdith.vectors import CASES, CHECKS, KAT_FILE, SAMPLE


@pytest.mark.parametrize(
    ("preset", "case"),
    [each for case in CASES for each in on_each_preset(case, quick=case.name in SAMPLE)],
    ids=str,
)
def test_case(preset, case):
    case.check_signing(KeyInCommand(preset_device(SCHEME, preset)))


@pytest.mark.parametrize("way", [KeyInCommand, pytest.param(ResidentKey, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("preset", "case", "name"),
    [each for case, name in CHECKS for each in on_each_preset(case, name, quick=name in SAMPLE)],
    ids=str,
)
def test_check(preset, case, name, way):
    case.check_verdict(way(preset_device(SCHEME, preset)), name)


def test_the_references_own_file():
    with KAT_FILE.open(encoding="utf-8") as file:
        (record,) = kat.read_records(file)
    assert kat.run_record(preset_device(SCHEME, "compact"), record).passed
