"""The check that CI runs on cycles and area."""

import json
import runpy
from pathlib import Path

import pytest

from meds_hw.boards.explore import sweep
from meds_hw.schemes import BUILT_IN, scheme_named


@pytest.fixture
def script(quick_measurements):
    """Its global names."""
    names = runpy.run_path(str(Path(__file__).parents[2] / ".ci/figures.py"))["main"].__globals__
    names.update(core_area=sweep.core_area, core_cycles=sweep.core_cycles)
    return names


@pytest.mark.parametrize(
    ("measured", "complaint"),
    [
        ({"lut": 1020, "cycles": 50}, None),
        ({"lut": 1021, "cycles": 100}, "lut grew from 1,000 to 1,021"),
        ({"lut": 1000}, "cycles is not both recorded and measured"),
    ],
)
def test_growth_past_two_percent_fails(script, measured, complaint):
    found = script["regressions"]({"lut": 1000, "cycles": 100}, measured)
    assert found == ([complaint] if complaint else [])


def test_the_record_has_exactly_what_is_measured(script):
    measured = script["measure"](map(scheme_named, BUILT_IN))
    assert measured.keys() == json.loads(script["RECORD"].read_text()).keys()


def test_one_scheme_is_recorded_and_checked_without_the_others(script, tmp_path):
    script["RECORD"] = record = tmp_path / "figures.json"
    record.write_text('{"other fast lut": 5, "tinykem gone lut": 1}')
    assert script["main"](["--scheme", "tinykem"]) == 1
    assert script["main"](["--scheme", "tinykem", "--record"]) == 0
    recorded = json.loads(record.read_text())
    assert recorded["other fast lut"] == 5 and "tinykem gone lut" not in recorded
    assert recorded["tinykem compact TinyKem-B decapsulate cycles"] == 600_000
    assert script["main"](["--scheme", "tinykem"]) == 0
