"""Damaged secret keys are refused, by the schemes that can tell."""

import random

import pytest

from meds_hw import model
from meds_hw.host.errors import BadKeyError
from meds_hw.protocol import Feature, Opcode, PacketField, Status
from tests.schemes.examples import Example, flipped
from tests.schemes.runs import (
    NOTHING,
    about,
    differences,
    holds,
    open_core,
    settled_state,
    status_of,
    trace,
)
from tests.schemes.subjects import every_scheme, every_set


def checks_keys(scheme):
    return scheme.checks_keys


def check_refusal(device, params, key):
    with pytest.raises(BadKeyError):
        device.load_secret_key(key, params=params)
    assert holds(device) == NOTHING


@every_scheme(checks_keys, sample=True)
def test_every_byte_of_a_key_is_checked(device, example):
    key, rng = example.secret_key, random.Random(0)
    for byte in range(len(key)):
        check_refusal(device, example.params, flipped(key, 8 * byte + rng.randrange(8)))


@every_set(sample=True)
def test_the_model_tells_a_damaged_key_if_its_scheme_can(scheme, params):
    key = Example(params, 0).secret_key
    assert model.key_is_sound(params, key)
    for bit in (0, 4 * len(key), -1):
        assert model.key_is_sound(params, flipped(key, bit)) != scheme.checks_keys


@every_set(checks_keys, sample=True)
def test_the_check_under_stalls(device, core, params):
    core.stall(1, 0.8, 0.5)
    key = (example := Example(params, 1)).secret_key
    seed_bits = 8 * params.seed_bytes(Feature.KEYGEN, raw=True)
    for bit in (0, seed_bits, min(2 * seed_bits, 8 * len(key) - 8), -1):
        device.load_secret_key(key, params=params)
        check_refusal(device, params, flipped(key, bit))
    device.load_secret_key(key, params=params)
    assert example.agrees(core, Opcode.SIGN_RESIDENT)


@every_scheme(checks_keys, sample=True)
def test_the_trace_does_not_tell_where_a_key_is_damaged(core, example):
    key, traces = example.secret_key, set()
    for bit in (8 * example.params.seed_bytes(Feature.KEYGEN, raw=True), -40, -1):
        example.secret_key = flipped(key, bit)
        core.pulse("wipe")
        traces.add(trace(core, example.command(Opcode.LOAD_SECRET_KEY)))
    assert len(traces) == 1


@every_set(checks_keys, sample=True)
def test_a_damaged_key_leaves_nothing(subject, params):
    states = []
    for number in (1, 2):
        example = Example(params, number)
        example.secret_key = flipped(example.secret_key, -70 * number)
        with open_core(subject.core) as core:
            word = core.exchange([example.command(Opcode.LOAD_SECRET_KEY)])
            assert status_of(word) is Status.BAD_KEY
            # The status follows the scrub, so its word stays. The host has it anyway.
            state = settled_state(core).items()
            states.append({name: value.replace(word, b"") for name, value in state})
    assert differences(*states) == []


@every_scheme(checks_keys)
def test_sign_checks_a_key_once_and_counts_that_apart(device, core, example):
    key, params = example.secret_key, example.params

    def sign(key):
        return device.sign(key, example.message, params=params, insecure_seed=example.seed)

    bare = example.run(core, Opcode.SIGN, raw_seed=True)
    first, second = sign(key), sign(key)
    assert first.signature == bare.fields[PacketField.SIGNATURE]
    assert [first.cycles, second.cycles] == about([bare.cycles] * 2)
    assert first.check_cycles == about(device.load_secret_key(key, params=params).cycles)
    assert second.check_cycles == 0
    for _ in range(2):
        with pytest.raises(BadKeyError):
            sign(flipped(key, -1))
    assert sign(device.keygen(params).secret_key).check_cycles == 0
