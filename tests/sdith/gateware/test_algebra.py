"""Each task of `Algebra` against the model."""

import pytest

from tests.sdith.cores import GAPPED, HALVED, HALVED_BINARY, SECOND, SMALL, WHOLE, WHOLE_PRIME
from tests.sdith.gateware.algebra_bench import Bench, generates, judges, signs, verifies


@pytest.mark.parametrize(
    ("config", "params", "scenario"),
    [
        (SMALL, WHOLE, signs),
        (SECOND, HALVED, signs),
        (SECOND, HALVED, verifies),
        (SECOND, WHOLE_PRIME, verifies),
        (SECOND, HALVED_BINARY, generates),
        (SMALL, GAPPED, generates),
        (SECOND, WHOLE_PRIME, judges),
    ],
)
def test_tasks_match_the_model(config, params, scenario):
    print(Bench(config, params, stall=0.3).run(scenario))
