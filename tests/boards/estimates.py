"""Stand-ins for synthesis and simulation, for the tests of what is made of their results."""

import pytest

from meds_hw.boards.area import Resources
from meds_hw.boards.explore import costs, sweep


@pytest.fixture
def quick_measurements(monkeypatch):
    def area(core):
        return Resources(1000 * len(core.sets) + 100 * len(core.features), 1, core.parallelism, 0.5)

    def cycles(core, params, seeds):
        names = [operation.name.lower() for operation in core.features]
        return {name: seeds if name == "keygen" else 600_000 // core.parallelism for name in names}

    monkeypatch.setattr(sweep, "core_area", area)
    monkeypatch.setattr(costs, "core_area", area)
    monkeypatch.setattr(sweep, "core_cycles", cycles)
