"""Cores with other sets, Keccak cores and operations. The shared tests try each operation alone."""

import pytest

from meds_hw.config import CoreConfig
from meds_hw.schemes.sdith import SCHEME
from meds_hw.sim import Simulator
from tests.schemes.runs import open_core
from tests.schemes.subjects import name_of
from tests.schemes.test_operations import stress
from tests.sdith.cores import FULL, LEAST, MANY, SECOND, TINY_SETS

ALL = SCHEME.kind.operations

pytestmark = pytest.mark.slow


def test_four_keccak_cores():
    with open_core(SECOND) as core:
        stress(core, SECOND.sets, seed=3, count=200)


@pytest.mark.parametrize("missing", ALL, ids=name_of)
def test_a_core_with_two_of_the_operations(missing):
    with Simulator(CoreConfig(TINY_SETS, ALL ^ missing, parallelism=2)) as core:
        stress(core, TINY_SETS, seed=4, count=100)


@pytest.mark.parametrize("parallelism", SCHEME.parallelisms)
@pytest.mark.parametrize("sets", [[LEAST], [LEAST, FULL, MANY]], ids=lambda sets: sets[-1].name)
def test_sets_at_the_limits_work(sets, parallelism):
    with Simulator(CoreConfig(sets, parallelism=parallelism)) as core:
        stress(core, sets, seed=5, count=40)
