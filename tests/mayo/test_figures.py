"""The presets' cycles against their targets and the description's estimate, and the retries."""

import pytest

from meds_hw import model
from meds_hw.schemes.mayo import MAYO_1, MAYO_2, SCHEME
from tests.boards.conftest import run  # noqa: F401
from tests.mayo import vectors
from tests.schemes.targets import checked_rows

# ruff: noqa: F811

FIGURES = SCHEME.figures


def test_every_set_of_a_preset_has_its_targets():
    for name, preset in SCHEME.presets.items():
        targets = FIGURES.cycle_targets[name]
        assert targets.keys() == {"keygen", "sign", "sign_resident", "verify", "retry"}
        assert all(tuple(by_set) == preset.sets for by_set in targets.values())
    assert FIGURES.target("fast", MAYO_1, "sign", {}) == 17_200
    assert FIGURES.target("fast", MAYO_1, "retry", {}) == 12_200


def test_retries_are_counted_from_a_signature():
    counts = {}
    for case in vectors.CASES:
        if case.params == MAYO_1 and "attempt" in case.name:
            signed = case["key_seed"], case["message"], case.check_signing(model)[1]
            counts[case.name.split("-")[0]] = FIGURES.count_retries(MAYO_1, *signed)
    assert counts == {"one": 0, "two": 1, "three": 2, "four": 3}


def test_one_attempt_in_15_fails_and_one_in_240():
    means = FIGURES.mean_retries
    assert {params: round(1 + 1 / mean) for params, mean in means.items()} == {
        MAYO_1: 15,
        MAYO_2: 240,
    }


@pytest.mark.parametrize("preset", ["compact", pytest.param("fast", marks=pytest.mark.slow)])
def test_a_preset_meets_its_targets_and_is_near_its_estimate(run, preset):
    rows = checked_rows(run, SCHEME, preset)
    assert all(rows[params.name, "sign_resident"]["met"] for params in SCHEME.presets[preset].sets)
    single, retry, mean = (rows["MAYO-1", name] for name in ("sign", "retry", "sign_mean"))
    assert retry["met"]
    assert mean["cycles"] == pytest.approx(single["cycles"] + retry["cycles"] / 14, rel=0.001)
