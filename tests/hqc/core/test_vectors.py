"""The reference implementation's cases on both presets. The shared tests run NIST's records."""

import pytest

from meds_hw.host import kat
from meds_hw.schemes.hqc import SCHEME
from tests.hqc import vectors
from tests.schemes.cases import KeyInCommand, ResidentKey
from tests.schemes.runs import preset_device


@pytest.mark.parametrize("way", [KeyInCommand, ResidentKey])
@pytest.mark.parametrize(
    ("preset", "case"),
    [
        pytest.param(name, case, marks=[] if name == "compact" else [pytest.mark.slow])
        for name, preset in SCHEME.presets.items()
        for case in vectors.CASES + vectors.PUBLIC_KEYS
        if case.params in preset.sets
    ],
    ids=str,
)
def test_case(preset, case, way):
    case.check(way(preset_device(SCHEME, preset)))


def test_the_references_own_file():
    with (vectors.DATA / "PQCkemKAT_32.rsp").open() as file:
        (record,) = kat.read_records(file)
    assert kat.run_record(preset_device(SCHEME, "compact"), record).passed
