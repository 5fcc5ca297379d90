"""Tiny primes against the model, under random stalls, switching set and operation each time."""

import random
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from meds_hw import model
from meds_hw.config import CoreConfig
from meds_hw.host.device import Device
from meds_hw.host.errors import UnsupportedError
from meds_hw.protocol import Feature
from meds_hw.sim import Simulator
from tests.meds.cores import LEAST, ODD, SMALL, SMALL_SETS, TINY, Example


def keygen(device, example, rng):
    keys = device.keygen(example.params, insecure_seed=example.key_seed)
    assert (keys.public_key, keys.secret_key) == (example.public_key, example.secret_key)


def sign(device, example, rng):
    assert example.signs_correctly(device)


def verify(device, example, rng):
    assert device.verify(example.public_key, example.message, example.signature).valid


def verify_altered(device, example, rng):
    """Some changes leave a signature valid, so the model gives the verdict."""
    signature = bytearray(example.signature)
    signature[rng.randrange(len(signature))] ^= 1 << rng.randrange(8)
    inputs = example.public_key, example.message, bytes(signature)
    assert device.verify(*inputs).valid == model.verify(example.params, *inputs)


def stress(device, seed, count, operations=(keygen, sign, verify, verify_altered)):
    rng = random.Random(seed)
    sets = [params for params in device.transport.config.sets if params.q < 100]
    for _ in range(count):
        device.transport.stall(rng.random(), rng.choice([0, 0.3, 0.95]), rng.choice([0, 0.3, 0.95]))
        rng.choice(operations)(device, Example(rng.choice(sets), rng.getrandbits(32)), rng)


def test_mixed_operations(device):
    stress(device, seed=0, count=40)


@pytest.mark.slow
@pytest.mark.parametrize("parallelism", [2, 4])
def test_many_mixed_operations(parallelism):
    stress(Device(Simulator(replace(SMALL, parallelism=parallelism)), SMALL_SETS), 1, 1000)


@settings(max_examples=15, suppress_health_check=list(HealthCheck))
@given(st.binary(max_size=300))
def test_any_message(device, message):
    example = Example(LEAST, 0)
    example.message = message
    assert example.signs_correctly(device)


@pytest.mark.slow
def test_every_message_length_across_two_blocks(device):
    for length in range(2 * 136 + 8):
        example = Example(LEAST, 0)
        example.message = random.Random(length).randbytes(length)
        assert example.signs_correctly(device), length


@pytest.mark.slow
@pytest.mark.parametrize(
    ("feature", "params", "has", "lacks"),
    [
        (Feature.VERIFY, ODD, (verify, verify_altered), sign),
        (Feature.SIGN, TINY, (sign,), keygen),
        (Feature.KEYGEN, TINY, (keygen,), verify),
    ],
)
def test_core_for_one_operation(feature, params, has, lacks):
    device = Device(Simulator(CoreConfig((params,), feature, parallelism=2)), SMALL_SETS)
    with pytest.raises(UnsupportedError):
        lacks(device, Example(params, 0), None)
    stress(device, 2, 20, has)
