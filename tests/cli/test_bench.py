"""`meds-hw bench`, and the figures that it compares with."""

import pytest

from meds_hw.params import MEDS_9923, MEDS_13220
from meds_hw.schemes.meds import figures
from meds_hw.schemes.meds.sets import STANDARD_SETS


def test_the_floor():
    floors = [round(figures.floor_cycles(params) / 1000) for params in STANDARD_SETS]
    assert floors == [777, 130, 1636, 430, 1216, 709]


@pytest.mark.parametrize(
    ("core", "params", "operation", "sign_cycles", "target"),
    [
        ("fast", MEDS_13220, "precomputed", 150_000, 20_000),
        ("fast", MEDS_13220, "precomputed", 50_000, 10_000),
        ("fast", MEDS_9923, "precomputed", 900_000, 180_000),
        ("balanced", MEDS_9923, "message", 0, 26.4),
        ("compact", MEDS_9923, "message", 0, None),
        ("compact", MEDS_9923, "keygen", 0, None),
    ],
)
def test_the_strictest_target_counts(core, params, operation, sign_cycles, target):
    assert figures.target(core, params, operation, sign_cycles) == target


def test_a_missed_target_fails(meds_hw, monkeypatch):
    monkeypatch.setitem(figures.CYCLE_TARGETS["fast"]["keygen"], MEDS_13220, 1000)
    run = meds_hw("bench --core fast --set 13220 --seeds 1 --profile --json")
    assert (run.status, run.json["passed"]) == (1, False)
    rows = {row["operation"]: row for row in run.json["results"]}
    assert list(rows) == ["keygen", "sign", "verify", "check", "precomputed", "wipe", "message"]
    assert [operation for operation, row in rows.items() if not row["met"]] == ["keygen", "check"]
    assert rows["check"]["target"] is None
    assert rows["check"]["cycles"] == pytest.approx(rows["keygen"]["cycles"], rel=0.2)
    assert rows["sign"]["floor"] < rows["sign"]["cycles"] < rows["sign"]["published_cycles"]
    assert rows["message"]["cycles"] == pytest.approx(24, rel=0.1)
    assert all(0 < share <= 1 for share in rows["sign"]["busy"].values())


@pytest.mark.slow
def test_the_table_is_the_same_for_any_number_of_simulators(meds_hw):
    one, two = (meds_hw(f"bench --set 13220 --seeds 3 --profile --jobs {jobs}") for jobs in (1, 2))
    assert (one.status, one.out) == (0, two.out)
    assert b"Every target is met" in one.out
