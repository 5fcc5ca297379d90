"""The check that CI runs on cycles and area."""

import runpy
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("measured", "complaint"),
    [
        ({"lut": 1020, "cycles": 50}, None),
        ({"lut": 1021, "cycles": 100}, "lut grew from 1,000 to 1,021"),
        ({"lut": 1000}, "cycles is not both recorded and measured"),
    ],
)
def test_growth_past_two_percent_fails(measured, complaint):
    script = runpy.run_path(str(Path(__file__).parents[2] / ".ci/figures.py"))
    found = script["regressions"]({"lut": 1000, "cycles": 100}, measured)
    assert found == ([complaint] if complaint else [])
