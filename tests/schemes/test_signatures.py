"""What holds for any signature: messages, derived seeds and precomputation."""

import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from meds_hw.protocol import Opcode, PacketField, Status
from meds_hw.schemes import all_schemes
from tests.schemes.examples import Example, signs
from tests.schemes.runs import preset_device, refusal, run_part, status_of
from tests.schemes.subjects import case, every_scheme, every_set

LONGEST_BLOCK = 168
"""The most bytes that a hash takes at once: the rate of SHAKE128."""


def precomputes(scheme):
    return scheme.precomputes


def signature_at(example, counter):
    return example.expected(Opcode.SIGN_RESIDENT, counter=counter)[1][PacketField.SIGNATURE]


@every_scheme(signs, sample=True)
@settings(max_examples=15, suppress_health_check=list(HealthCheck))
@given(message=st.binary(max_size=300))
def test_any_message(subject, core, message):
    example = Example(subject.quickest, 0)
    example.message = message
    assert example.works(core)


@pytest.mark.slow
@every_scheme(signs)
def test_every_message_length_across_two_blocks(core, example):
    for length in range(2 * LONGEST_BLOCK + 8):
        example.message = random.Random(length).randbytes(length)
        assert example.works(core), length


@every_scheme(signs, sample=True)
def test_unused_bytes_of_the_tail_are_ignored(core, example):
    example.message = b"abc"
    command = example.command(Opcode.VERIFY)
    assert status_of(core.exchange([command[:-5] + b"junk\x03"])) is Status.OK


@every_set(signs, sample=True)
def test_an_all_zero_signature_is_invalid(device, params):
    public_key, signature = bytes(params.public_key_bytes), bytes(params.signature_bytes)
    assert not device.verify(public_key, b"", signature, params=params).valid


def check_resident_signing(device, example):
    """The same bytes twice give different signatures, which the resident public key verifies."""
    params, message, seed = example.params, example.message, {"insecure_seed": example.fresh}
    device.load_secret_key(example.secret_key, params=params)
    first = device.sign_resident(params, message, **seed).signature
    if example.scheme.precomputes:
        device.precompute(params, **seed)
        second = device.sign_precomputed(params, message).signature
    else:
        second = device.sign_resident(params, message, **seed).signature
    assert first != second
    assert (first, second) == (signature_at(example, 1), signature_at(example, 2))

    device.load_public_key(example.public_key, params=params)
    assert not device.verify_resident(params, message + b"\0", first).valid
    assert device.verify_resident(params, message, second).valid


@every_set(signs, sample=True)
def test_the_same_bytes_twice_give_different_signatures(device, params):
    check_resident_signing(device, Example(params, 0))


@pytest.mark.parametrize(
    ("scheme", "preset"),
    [
        case(scheme, preset, quick=preset == "compact")
        for scheme in filter(signs, all_schemes())
        for preset in scheme.presets
    ],
)
def test_they_differ_on_a_preset_too(scheme, subject, preset):
    device = preset_device(scheme, preset)
    device.wipe()
    check_resident_signing(device, Example(subject.standard, 0))


@every_scheme(signs)
def test_the_counter_survives_an_abort_and_a_reload_but_not_a_wipe(core, example):
    run_part(core, example, Opcode.SIGN_RESIDENT, 0.5)
    core.abort()
    example.prepare(core, Opcode.SIGN_RESIDENT)
    assert example.agrees(core, Opcode.SIGN_RESIDENT, counter=2)
    assert example.agrees(core, Opcode.SIGN, raw_seed=True)
    assert example.agrees(core, Opcode.SIGN, counter=3)
    example.run(core, Opcode.WIPE)
    assert example.agrees(core, Opcode.SIGN, counter=1)


def its_answer(core, example):
    assert example.agrees(core, Opcode.SIGN_PRECOMPUTED)


def an_abort(core, example):
    core.abort()


def an_error(core, example):
    core.exchange([bytes(8)])


def another_signature(core, example):
    assert example.agrees(core, Opcode.SIGN_RESIDENT, counter=2)


def a_bad_tail(core, example):
    core.exchange([example.command(Opcode.SIGN_PRECOMPUTED)[:-1], b"\xff"])


def an_interrupted_answer(core, example):
    run_part(core, example, Opcode.SIGN_PRECOMPUTED, 0.5)
    core.abort()


def a_reset(core, example):
    core.pulse("reset")
    example.run(core, Opcode.LOAD_SECRET_KEY)


@pytest.mark.parametrize(
    "event",
    [its_answer, an_abort, an_error, another_signature, a_bad_tail, an_interrupted_answer, a_reset],
)
@every_scheme(precomputes)
def test_a_precomputation_is_gone_after(core, example, event):
    example.prepare(core, Opcode.SIGN_PRECOMPUTED)
    event(core, example)
    assert refusal(core, example.command(Opcode.SIGN_PRECOMPUTED)) is Status.NO_PRECOMPUTATION


@every_set(precomputes, sample=True)
def test_a_second_precomputation_replaces_the_first_and_info_keeps_it(device, core, params):
    Example(params, 0).prepare(core, Opcode.SIGN_PRECOMPUTED)
    second = Example(params, 1, key_number=0)
    second.run(core, Opcode.PRECOMPUTE)
    device.info()
    assert second.agrees(core, Opcode.SIGN_PRECOMPUTED, counter=2)
