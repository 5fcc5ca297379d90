"""Holding a preset to its scheme's targets, through `meds-hw bench`."""

import json

import pytest

from meds_hw.config import presets


def checked_rows(run, scheme, preset):
    """The rows by set and operation, once each operation has met its targets and its estimate."""
    config = presets(scheme)[preset]
    status, out, _ = run(f"bench --scheme {scheme.name} --core {preset} --seeds 1 --json")
    rows = {(row["set"], row["operation"]): row for row in json.loads(out)["results"]}
    assert status == 0
    for params in config.sets:
        for operation in scheme.kind.operations:
            row = rows[params.name, operation.name.lower()]
            assert row["met"] and row["clearing_met"]
            estimate = scheme.expected_cycles(config, params, operation, 0)
            assert estimate == pytest.approx(row["cycles"], rel=0.2)
    return rows
