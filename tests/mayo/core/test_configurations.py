"""Cores with other sets, banks and operations. The shared tests try each operation alone."""

from dataclasses import replace

import pytest

from meds_hw.config import CoreConfig
from meds_hw.schemes.mayo import SCHEME
from meds_hw.sim import Simulator
from tests.mayo.cores import LARGEST, LEAST, LONGEST, MOST_OIL, SECOND, SMALL
from tests.schemes.runs import open_core
from tests.schemes.subjects import name_of, tiers
from tests.schemes.test_operations import stress

ALL = SCHEME.kind.operations


@tiers("count", 20, 300)
def test_a_set_of_round_2_and_one_whose_vectors_take_two_words(count):
    with open_core(SECOND) as core:
        stress(core, SECOND.sets, seed=3, count=count)


@pytest.mark.slow
@pytest.mark.parametrize("banks", [2, 3, 8, 13, 16])
def test_they_work_with_any_number_of_banks(banks):
    with Simulator(replace(SECOND, parallelism=banks)) as core:
        stress(core, SECOND.sets, seed=4, count=60)


@pytest.mark.slow
@pytest.mark.parametrize("missing", ALL, ids=name_of)
def test_a_core_with_two_of_the_operations(missing):
    sets = SMALL.sets + SECOND.sets
    with Simulator(CoreConfig(sets, ALL ^ missing, parallelism=3)) as core:
        stress(core, sets, seed=5, count=100)


@pytest.mark.slow
@pytest.mark.parametrize("banks", [2, 16])
@pytest.mark.parametrize(
    "sets", [[LEAST], [LEAST, MOST_OIL, LONGEST, LARGEST]], ids=lambda sets: sets[-1].name
)
def test_sets_at_the_limits_work(sets, banks):
    with Simulator(CoreConfig(sets, parallelism=banks)) as core:
        stress(core, sets, seed=6, count=40)
