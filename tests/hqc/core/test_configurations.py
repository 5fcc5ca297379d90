"""Cores with only some operations, and cores at the limits of the custom sets."""

from dataclasses import replace

import pytest
from amaranth.hdl import Fragment

from meds_hw.config import CoreConfig
from meds_hw.gateware.hqc.core import HqcEngine
from meds_hw.protocol import Feature
from meds_hw.schemes.hqc import SCHEME, HqcSet
from meds_hw.schemes.hqc.limits import MAX_N, MAX_WEIGHT
from meds_hw.sim import Simulator
from tests.hqc.cores import QUIET, SMALL
from tests.schemes.test_operations import stress

CLIENT, SERVER = Feature.KEYGEN | Feature.DECAPSULATE, Feature.ENCAPSULATE

TO_DECAPSULATE = {"decoder", "difference", "u", "v", "s", "positions.y"}
TO_ENCRYPT = {
    "encoder",
    "intake",
    "positions.e",
    "positions.sampler.shuffle",
    "positions.sampler.draws.pipeline.scaler",
}
TO_EXPAND_A_KEY = {"positions.sampler.draws.pipeline.remainder"}


def paths_in(fragment):
    for inner, name, _ in fragment.subfragments:
        yield name
        yield from (f"{name}.{path}" for path in paths_in(inner))


def blocks(features):
    return set(paths_in(Fragment.get(HqcEngine(CoreConfig([QUIET], features)), None)))


@pytest.mark.parametrize(
    ("features", "needless"),
    [
        (SCHEME.kind.operations, set()),
        (SERVER, TO_DECAPSULATE | TO_EXPAND_A_KEY),
        (Feature.KEYGEN, TO_DECAPSULATE | TO_ENCRYPT),
        (Feature.KEYGEN | Feature.ENCAPSULATE, TO_DECAPSULATE),
    ],
)
def test_a_core_has_only_the_blocks_that_its_operations_need(features, needless):
    assert (TO_DECAPSULATE | TO_ENCRYPT | TO_EXPAND_A_KEY) - blocks(features) == needless


@pytest.mark.slow
@pytest.mark.parametrize("lanes", [2, 12])
@pytest.mark.parametrize(
    "features", [CLIENT, SERVER, Feature.KEYGEN, Feature.DECAPSULATE], ids=lambda each: each.name
)
def test_it_still_carries_them_out(features, lanes):
    with Simulator(replace(SMALL, features=features, parallelism=lanes)) as core:
        stress(core, SMALL.sets, seed=3, count=100)


LEAST = HqcSet("least", n=1281, w=2, w_r=2, k=8, t=1, copies=1)
LONGEST = HqcSet("longest", n=MAX_N, w=MAX_WEIGHT, w_r=2, k=32, t=18, copies=7)
MOST_PARITY = HqcSet("most-parity", n=32_568, w=2, w_r=MAX_WEIGHT, k=8, t=123, copies=1)


@pytest.mark.slow
@pytest.mark.parametrize("lanes", [2, 16])
@pytest.mark.parametrize(
    "sets", [[LEAST], [LEAST, LONGEST, MOST_PARITY]], ids=lambda sets: sets[-1].name
)
def test_sets_at_the_limits_work(sets, lanes):
    with Simulator(CoreConfig(sets, parallelism=lanes)) as core:
        stress(core, sets, seed=4, count=60)
