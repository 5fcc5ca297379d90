"""Resident keys, sealed keys and precomputed signing."""

import pytest

from meds_hw import model
from meds_hw.config import PRESETS
from meds_hw.host.device import Device
from meds_hw.host.errors import StatusError, UnsupportedError
from meds_hw.params import MEDS_13220, TOY
from meds_hw.protocol import Opcode, PacketField, Status
from meds_hw.sim import Simulator
from tests.meds.cores import LEAST, ODD, SMALL_SETS, TINY, Example, derived_delta

FRESH = bytes(range(32))


def refused(status, call, *args, **kwargs):
    with pytest.raises(StatusError) as error:
        call(*args, **kwargs)
    return error.value.status is status


def expected(example, counter, message):
    delta = derived_delta(example.secret_key, FRESH, counter)
    return model.sign(example.params, example.secret_key, message, delta)


def check_resident_operations(device, example):
    params = example.params
    device.load_secret_key(example.secret_key)
    first = device.sign_resident(params, b"same", insecure_seed=FRESH).signature
    device.precompute(params, insecure_seed=FRESH)
    second = device.sign_precomputed(params, b"same").signature
    assert first != second
    assert (first, second) == (expected(example, 1, b"same"), expected(example, 2, b"same"))

    device.load_public_key(example.public_key)
    assert not device.verify_resident(params, b"other", first).valid
    assert device.verify_resident(params, b"same", second).valid


@pytest.mark.parametrize("params", SMALL_SETS, ids=lambda params: params.name)
def test_the_same_bytes_twice_give_different_signatures(device, params):
    check_resident_operations(device, Example(params, 0))


@pytest.mark.parametrize(
    "name", ["compact", *(pytest.param(n, marks=pytest.mark.slow) for n in ("fast", "balanced"))]
)
def test_on_a_preset(name):
    device = Device(Simulator(PRESETS[name]))
    check_resident_operations(device, Example(MEDS_13220, 0))
    with pytest.raises(UnsupportedError):
        device.keygen_sealed(MEDS_13220)


def test_the_counter_survives_an_abort_and_a_reload(device, core):
    example = Example(LEAST, 0)
    device.load_secret_key(example.secret_key)
    core.wait_idle()
    core.send(example.command(Opcode.SIGN_RESIDENT))
    assert core.run(200) is None
    device.abort()
    device.load_secret_key(example.secret_key)
    signature = device.sign_resident(LEAST, b"", insecure_seed=FRESH).signature
    assert signature == expected(example, 2, b"")


@pytest.mark.parametrize("opcode", [Opcode.SIGN_RESIDENT, Opcode.PRECOMPUTE])
def test_a_raw_delta_is_refused(device, opcode):
    device.load_secret_key(Example(TINY, 0).secret_key)
    seed = {PacketField.SEED: FRESH}
    assert refused(Status.RAW_SEED_REFUSED, device.execute, opcode, TINY, seed, raw_seed=True)


def test_the_key_must_be_there_and_of_the_right_kind_and_set(device):
    example = Example(TINY, 0)
    assert refused(Status.NO_KEY, device.sign_resident, TINY, b"")
    device.load_public_key(example.public_key)
    assert refused(Status.NO_KEY, device.sign_resident, TINY, b"")
    device.load_secret_key(example.secret_key)
    assert refused(Status.NO_KEY, device.verify_resident, TINY, b"", example.signature)
    assert refused(Status.WRONG_SET, device.sign_resident, ODD, b"")
    assert model.verify(TINY, example.public_key, b"", device.sign_resident(TINY, b"").signature)
    assert example.signs_correctly(device)
    assert refused(Status.NO_KEY, device.sign_resident, TINY, b"")


def test_a_sealed_key_signs_and_only_a_wipe_removes_it(device, core):
    example = Example(ODD, 0)
    core.feed_entropy(example.key_seed)
    assert device.keygen_sealed(ODD).public_key == example.public_key
    assert refused(Status.KEY_SEALED, device.keygen, ODD)
    assert refused(Status.KEY_SEALED, device.load_public_key, example.public_key)
    signature = device.sign_resident(ODD, b"m", insecure_seed=FRESH).signature
    assert signature == expected(example, 1, b"m")
    device.wipe()
    assert refused(Status.NO_KEY, device.sign_resident, ODD, b"m")


def interrupt_the_answer(device, example):
    device.transport.wait_idle()
    device.transport.send(example.command(Opcode.SIGN_PRECOMPUTED))
    assert device.transport.run(300) is None
    device.abort()


def reset_and_reload(device, example):
    device.transport.pulse("reset")
    device.load_secret_key(example.secret_key)


@pytest.mark.parametrize(
    "event",
    [
        lambda device, example: device.sign_precomputed(TINY, b"first"),
        lambda device, example: device.abort(),
        lambda device, example: device.transport.exchange([bytes(8)]),
        lambda device, example: device.sign_resident(TINY, b"other"),
        lambda device, example: device.transport.exchange(
            [example.command(Opcode.SIGN_PRECOMPUTED)[:-1], b"\xff"]
        ),
        interrupt_the_answer,
        reset_and_reload,
    ],
    ids=["answer", "abort", "error", "signature", "bad-tail", "interrupted", "reset"],
)
def test_a_precomputation_is_gone_after(device, event):
    example = Example(TINY, 0)
    example.prepare(device, Opcode.SIGN_PRECOMPUTED)
    event(device, example)
    assert refused(Status.NO_PRECOMPUTATION, device.sign_precomputed, TINY, b"second")


def test_a_second_precomputation_replaces_the_first_and_info_keeps_it(device):
    example = Example(TOY, 0)
    example.prepare(device, Opcode.SIGN_PRECOMPUTED)
    device.precompute(TOY, insecure_seed=FRESH)
    device.info()
    assert device.sign_precomputed(TOY, b"m").signature == expected(example, 2, b"m")
