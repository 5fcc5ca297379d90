"""Each task of `Algebra` against the model."""

from dataclasses import replace

import pytest

from meds_hw.config import CoreConfig
from meds_hw.gateware.sdith.algebra import Task
from meds_hw.protocol import Feature
from meds_hw.schemes.sdith import SDITH_L1_GF251, STANDARD_SETS
from tests.sdith.cores import GAPPED, HALVED, HALVED_BINARY, SECOND, SMALL, WHOLE, WHOLE_PRIME
from tests.sdith.gateware.algebra_bench import AlgebraBench, generates, judges, signs, verifies

LEAST = replace(WHOLE_PRIME, name="least", m=2, k=1, w=1, tau=2)
"""Its jobs are the shortest, so a result is read soonest after it is written."""
SHORT_KEY = replace(HALVED, name="short-key", k=3, w=24, t=1)
"""s_A ends in the first half, and only one position of each half is outside the support."""

slow = pytest.mark.slow


def alone(params, features=None, parallelism=4):
    return CoreConfig([params], features, parallelism=parallelism), params


def name_of(value):
    if isinstance(value, CoreConfig):
        return f"{len(value.sets)}-sets-{value.parallelism}"
    return getattr(value, "name", None)


@pytest.mark.parametrize(
    ("config", "params", "scenario"),
    [
        (*alone(WHOLE, Feature.SIGN, 2), signs),
        (*alone(HALVED, Feature.VERIFY), verifies),
        (*alone(GAPPED, Feature.KEYGEN, 2), generates),
        (*alone(LEAST, Feature.SIGN), judges),
        *(
            pytest.param(config, params, scenario, marks=slow)
            for config, params in [
                (SMALL, HALVED),
                (SECOND, HALVED_BINARY),
                alone(LEAST),
                alone(SHORT_KEY),
            ]
            for scenario in (signs, verifies, generates, judges)
        ),
    ],
    ids=name_of,
)
def test_tasks_match_the_model_under_stalls(config, params, scenario):
    AlgebraBench(config, params, stall=0.4).run(scenario)


def test_every_polynomial_is_zero_at_zero():
    params = replace(WHOLE_PRIME, t=3)

    async def scenario(bench):
        await bench.load_matrix()
        r = bench.points()
        r[0, 1], r[0, 2] = 0, [251, 0, 251, 0]
        await bench.evaluate(await bench.store(), r)

    AlgebraBench(*alone(params, Feature.SIGN)).run(scenario)


@slow
def test_a_reader_that_lags_far_behind_loses_nothing():
    AlgebraBench(SMALL, GAPPED, stall=0.9).run(verifies)


@slow
@pytest.mark.parametrize("scenario", [signs, verifies, generates])
def test_time_does_not_depend_on_data(scenario):
    first, second = (
        AlgebraBench(SECOND, WHOLE_PRIME, seed=seed).run(scenario) for seed in range(2)
    )
    assert first == second


@slow
def test_a_standard_set_keeps_its_pace():
    fast = CoreConfig(STANDARD_SETS, parallelism=4)
    cycles = AlgebraBench(fast, SDITH_L1_GF251).run(signs) | AlgebraBench(fast, SDITH_L1_GF251).run(
        generates
    )
    assert cycles[Task.COMPLETE] <= 400
    assert cycles[Task.MULTIPLY] <= 2_100
    assert cycles[Task.EVALUATE] <= 1_300
    assert cycles[Task.WITNESS] + cycles[Task.SYNDROME] <= 7_900
