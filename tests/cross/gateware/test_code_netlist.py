"""`Code` for all standard sets, in the compiled simulator: its netlist, its speed and its scrub."""

from collections import defaultdict, deque

import numpy as np
import pytest

from meds_hw.boards.rules import violations
from meds_hw.boards.simulation import as_design
from meds_hw.boards.synthesis import synthesise
from meds_hw.gateware.cross.code import Code
from meds_hw.schemes.cross.sets import STANDARD_SETS
from meds_hw.sim import Design, Model
from tests.cross.gateware.code_vectors import CodeVectors

pytestmark = pytest.mark.slow

each_code = pytest.mark.parametrize("params", STANDARD_SETS[::3], ids=lambda params: params.name)
DEEPEST, FLUSH = 256, 40
"""The words of the block's largest memory, and the cycles that a scrub goes on for after them."""


class Driver:
    def __init__(self, block, model):
        self.block, self.model = block, model

    def scrub(self, *, ends_key):
        model = self.model
        for name in ("rows", "exponents", "word"):
            model[f"{name}__valid"] = model[f"{name}__payload"] = 0
        model["rst"], model["scrub__active"], model["scrub__ends_key"] = 1, 1, int(ends_key)
        for address in range(DEEPEST + FLUSH):
            model["scrub__address"] = address
            model.tick()
        model["rst"] = model["scrub__active"] = model["scrub__ends_key"] = 0

    def load(self, vectors):
        """Gives the cycles from the last row to `loaded`."""
        model = self.model
        model["select"] = vectors.select
        model.tick(4)
        model["reload"] = 1
        model.tick()
        model["reload"] = 0
        self.exchange({"rows": vectors.rows}, {})
        for cycles in range(200):
            model.tick()
            if model["loaded"]:
                return cycles
        pytest.fail("the key is never loaded")

    def exchange(self, inputs, outputs):
        """Send and expect these payloads, by port. Gives the cycles in which vectors ended."""
        model, ends, queues = self.model, defaultdict(list), {}
        for name, payloads in (inputs | outputs).items():
            layout = getattr(self.block, name).payload.shape()
            queues[name] = deque(layout.const(payload) for payload in payloads)
        for cycle in range(5000):
            for name in inputs:
                model[f"{name}__valid"] = int(bool(queues[name]))
                model[f"{name}__payload"] = queues[name][0].as_bits() if queues[name] else 0
            for name in outputs:
                model[f"{name}__ready"] = int(bool(queues[name]))
            if not any(queues.values()):
                return ends
            model.tick()
            for name, queue in queues.items():
                if model[f"{name}__valid"] and model[f"{name}__ready"]:
                    payload = queue.popleft()
                    assert model[f"{name}__payload"] == payload.as_bits()
                    ends[name] += [cycle] * payload.last
        pytest.fail("the block hangs")


@pytest.fixture(scope="module")
def source():
    block = Code(STANDARD_SETS)
    return block, Design.from_component(block)


@pytest.fixture(scope="module")
def netlist(source):
    return synthesise(source[1])


@pytest.fixture(scope="module")
def synthesised(source, netlist):
    with Model(as_design(netlist)) as model:
        yield Driver(source[0], model)


def test_the_netlist_keeps_the_rules(netlist):
    assert violations(netlist) == []


@each_code
def test_the_netlist_is_right_at_full_speed_after_a_reset(synthesised, params):
    vectors = CodeVectors(STANDARD_SETS, params, count=8)
    lifts = {"exponents": vectors.exponents}, {"lifted": vectors.lifted}
    checks = {"word": vectors.words}, {"syndrome": vectors.syndromes}
    lift_cycles = -(-params.m // 2) + 1 if params.m < params.n else 0
    check_cycles = params.k // 2 + 2

    def periods(name, inputs, outputs):
        synthesised.scrub(ends_key=False)
        return set(np.diff(synthesised.exchange(inputs, outputs)[name]))

    synthesised.scrub(ends_key=False)
    assert synthesised.load(vectors) <= lift_cycles + check_cycles + 30
    assert periods("lifted", *lifts) == {lift_cycles or -(-params.n // 8)}
    assert periods("syndrome", *checks) == {check_cycles}
    both = lifts[0] | checks[0], lifts[1] | checks[1]
    assert periods("syndrome", *both) == {lift_cycles + check_cycles}


@pytest.mark.parametrize("ends_key", [False, True])
@each_code
def test_a_scrub_in_mid_product_leaves_only_the_key(source, params, ends_key):
    def state(seed):
        vectors = CodeVectors(STANDARD_SETS, params, count=3, seed=seed)
        with Model(source[1], backend="cxxrtl") as model:
            driver = Driver(source[0], model)
            driver.load(vectors)
            driver.exchange({"word": vectors.words[:-seed]}, {"syndrome": vectors.syndromes[:1]})
            driver.exchange({"exponents": vectors.exponents[:-seed][:17]}, {})
            driver.scrub(ends_key=ends_key)
            return model.state()

    one, other = state(1), state(2)
    differing = {name for name in one if one[name] != other[name]}
    assert bool(differing) != ends_key
    assert all("bank0" in name and ("rows" in name or "eta" in name) for name in differing)
    assert all(len(one[name]) > 64 for name in differing), "only whole memories, not their ports"
