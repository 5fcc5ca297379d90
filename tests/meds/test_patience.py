"""The bound behind `Hang` and the C driver's time-out, against the simulated core."""

import random
from fractions import Fraction
from math import comb

import numpy as np
import pytest

from meds_hw.config import PRESETS, CoreConfig
from meds_hw.host import Device
from meds_hw.host.patience import patience
from meds_hw.params import ParameterSet
from meds_hw.schemes.meds.estimates import key_cycles, most_failures, signature_cycles
from meds_hw.sim.simulator import Hang, Simulator, Trace
from tests.meds.cores import LEAST, SMALL

# Retries are commonest at q = 11, and the sampler discards most just above a power of two.
MANY_ROUNDS = CoreConfig(
    (
        ParameterSet("mine", q=13, n=4, s=3, t=1024, w=14),
        ParameterSet("most codes", q=11, n=4, s=8, t=2048, w=1, tree_seed_bytes=32),
        ParameterSet("densest challenge", q=11, n=4, s=2, t=2048, w=2047, tree_seed_bytes=32),
        ParameterSet("sparsest tree", q=17, n=4, s=5, t=1025, w=1024, tree_seed_bytes=8),
        ParameterSet("no retries", q=4099, n=4, s=6, t=2048, w=10, tree_seed_bytes=32),
        ParameterSet("wider", q=11, n=8, s=8, t=300, w=10),
    )
)
LARGE_MATRICES = CoreConfig(
    (
        ParameterSet("longest key", q=11, n=32, s=5, t=2, w=1),
        ParameterSet("longest retries", q=17, n=32, s=2, t=40, w=3),
        ParameterSet("no retries", q=4099, n=32, s=3, t=64, w=3),
        ParameterSet("half the lanes", q=11, n=16, s=5, t=100, w=3),
        ParameterSet("two lanes", q=11, n=4, s=2, t=512, w=3),
    ),
    parallelism=2,
)
ONE_NARROW_SET = CoreConfig(MANY_ROUNDS.sets[:1], parallelism=2)


def longest_silence(trace):
    bits = np.frombuffer(trace, np.uint16)
    taken = Trace.COMMAND_VALID | Trace.COMMAND_READY
    given = Trace.RESPONSE_VALID | Trace.RESPONSE_READY
    moves = np.flatnonzero((bits & int(taken) == taken) | (bits & int(given) == given))
    return int(np.diff(moves).max())


@pytest.mark.parametrize(
    "config",
    [
        pytest.param(SMALL, id="small"),
        pytest.param(MANY_ROUNDS, id="many rounds", marks=pytest.mark.slow),
        pytest.param(LARGE_MATRICES, id="large matrices", marks=pytest.mark.slow),
        pytest.param(ONE_NARROW_SET, id="one narrow set", marks=pytest.mark.slow),
        pytest.param(PRESETS["compact"], id="compact", marks=pytest.mark.slow),
        pytest.param(PRESETS["fast"], id="fast", marks=pytest.mark.slow),
    ],
)
def test_the_bounds_hold_without_their_margin(config):
    rng = random.Random(1)
    with Simulator(config) as sim:
        for params in config.sets:
            device = Device(sim, sets=[params])
            pairs = [device.keygen(params, insecure_seed=rng.randbytes(32)) for _ in range(4)]
            keys = max(pairs, key=lambda pair: pair.cycles)
            with sim.recording() as trace:
                signed = device.sign(keys.secret_key, b"", insecure_seed=rng.randbytes(32))
                assert device.verify(keys.public_key, b"", signed.signature).valid
            check = device.load_secret_key(keys.secret_key).cycles
            silence = longest_silence(trace)
            key_bound, bound = key_cycles(config, params), signature_cycles(config, params)
            print(f"{params.name}: check {check} of {key_bound}, silence {silence} of {bound}")
            assert max(keys.cycles, check) < key_bound
            assert silence < max(key_bound, bound) < patience(config)


def test_retries_at_a_small_prime_count():
    """This set signs in silence for 635,000 cycles, though its products take 16,384."""
    config = CoreConfig(MANY_ROUNDS.sets[:1])
    assert 2 * 635_000 < signature_cycles(config, config.sets[0]) < 10 * 635_000


@pytest.mark.slow
def test_a_core_that_never_answers_is_given_up_on():
    with Simulator(SMALL) as sim:
        start = sim.cycles
        with pytest.raises(Hang):
            Device(sim, sets=[LEAST]).keygen_sealed(LEAST)  # No entropy ever comes.
        assert patience(SMALL) < sim.cycles - start < 2_000_000


@pytest.mark.parametrize("successes", [1, 7, 300])
@pytest.mark.parametrize("chance", [Fraction(1, 2), Fraction(3, 4), Fraction(999, 1000)])
def test_the_bound_on_failures_is_safe_and_close(successes, chance):
    def chance_of_more_than(failures):
        tries = successes + failures
        return sum(
            comb(tries, k) * chance**k * (1 - chance) ** (tries - k) for k in range(successes)
        )

    bound = most_failures(successes, float(chance))
    assert chance_of_more_than(bound) < 2**-64 < chance_of_more_than(bound * 3 // 4 - 1)


def test_the_slowest_core_fits_the_counters_of_the_driver_and_the_testbench():
    slowest = ParameterSet("slowest", q=11, n=32, s=5, t=2048, w=1, tree_seed_bytes=32)
    assert patience(CoreConfig((slowest,), parallelism=2)) < 2**31
