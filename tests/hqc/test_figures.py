"""The presets' cycles against their targets and the description's estimate."""

import json

import pytest

from meds_hw.config import presets
from meds_hw.schemes.hqc import SCHEME
from tests.boards.conftest import run  # noqa: F401

# ruff: noqa: F811


@pytest.mark.parametrize("preset", ["compact", pytest.param("fast", marks=pytest.mark.slow)])
def test_a_preset_meets_its_targets_and_is_near_its_estimate(run, preset):
    config = presets(SCHEME)[preset]
    status, out, _ = run(f"bench --scheme hqc --core {preset} --seeds 1 --json")
    rows = {(row["set"], row["operation"]): row for row in json.loads(out)["results"]}
    assert status == 0
    for params in config.sets:
        assert rows[params.name, "decapsulate_resident"]["met"]
        for operation in SCHEME.kind.operations:
            row = rows[params.name, operation.name.lower()]
            assert row["met"] and row["clearing_met"] and row["floor"] < row["cycles"]
            estimate = SCHEME.expected_cycles(config, params, operation, 0)
            assert estimate == pytest.approx(row["cycles"], rel=0.2)
