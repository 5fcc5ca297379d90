"""The presets' cycles against their targets and the description's estimate."""

import json

import pytest

from meds_hw.config import presets
from meds_hw.schemes.cross import SCHEME
from tests.boards.conftest import run  # noqa: F401

# ruff: noqa: F811


@pytest.mark.slow
@pytest.mark.parametrize("preset", SCHEME.presets)
def test_a_preset_meets_its_targets_and_is_near_its_estimate(run, preset):
    config, targets = presets(SCHEME)[preset], SCHEME.figures.cycle_targets[preset]
    status, out, _ = run(f"bench --scheme cross --core {preset} --seeds 1 --json")
    assert status == 0
    rows = {(row["set"], row["operation"]): row for row in json.loads(out)["results"]}
    for params in config.sets:
        assert [name for name in targets if not rows[params.name, name]["met"]] == []
        for operation in SCHEME.kind.operations:
            row = rows[params.name, operation.name.lower()]
            estimate = SCHEME.expected_cycles(config, params, operation, 0)
            assert row["clearing_met"] and estimate == pytest.approx(row["cycles"], rel=0.2)
