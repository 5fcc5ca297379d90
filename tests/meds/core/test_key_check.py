"""Damaged secret keys are refused, and transient ones go with an abort."""

import random
from itertools import count

import pytest

from meds_hw import model
from meds_hw.config import PRESETS, CoreConfig
from meds_hw.host.device import Device
from meds_hw.host.errors import BadKeyError, KeySealedError, NoKeyError, UnsupportedError
from meds_hw.protocol import Feature, Opcode, PacketField, Resident
from meds_hw.schemes.meds.sets import STANDARD_SETS
from meds_hw.sim import Simulator
from tests.meds.cores import LEAST, ODD, SMALL_SETS, TINY, Example, Unchecking, flipped

EXAMPLE = Example(TINY, 0)
DAMAGED = flipped(EXAMPLE.secret_key, -1)


def about(cycles):
    """An instruction takes two cycles, so a count depends on the cycle of the header by one."""
    return pytest.approx(cycles, abs=1)


def holds(device):
    info = device.info()
    return info.resident, info.resident_set


def check_refusal(device, key):
    with pytest.raises(BadKeyError):
        device.load_secret_key(key)
    assert holds(device) == (Resident.NONE, None)


def check_resident_key_signs(device, example):
    signature = device.sign_resident(example.params, b"m").signature
    assert model.verify(example.params, example.public_key, b"m", signature)


def test_every_byte_of_a_key_is_checked(device):
    key, rng = Example(LEAST, 0).secret_key, random.Random(0)
    for byte in range(len(key)):
        check_refusal(device, flipped(key, 8 * byte + rng.randrange(8)))


@pytest.mark.parametrize("params", SMALL_SETS, ids=lambda params: params.name)
def test_the_check_under_stalls(device, core, params):
    core.stall(1, 0.8, 0.5)
    example = Example(params, 1)
    for bit in (0, 256, 512, -1):
        device.load_secret_key(example.secret_key)
        check_refusal(device, flipped(example.secret_key, bit))
    device.load_secret_key(example.secret_key)
    check_resident_key_signs(device, example)


def test_other_bytes_for_the_same_matrices_are_refused(device):
    example = next(
        e for e in (Example(ODD, seed) for seed in count()) if e.secret_key[64] % 32 < 13
    )
    key = example.secret_key
    plus_q = key[:64] + bytes([key[64] + ODD.q]) + key[65:]
    padded = flipped(key, 8 * (64 + ODD.matrix_bytes) - 1)
    for other in (plus_q, padded):
        assert model.sign(ODD, other, example.message, example.delta) == example.signature
        check_refusal(device, other)


@pytest.mark.slow
@pytest.mark.parametrize("params", STANDARD_SETS, ids=lambda params: params.name)
def test_on_every_standard_set(params):
    device, example = Device(Simulator(PRESETS["fast"])), Example(params, 0)
    check_refusal(device, flipped(example.secret_key, -1))
    device.load_secret_key(example.secret_key)
    check_resident_key_signs(device, example)


@pytest.mark.slow
def test_a_core_without_the_keygen_command_checks_too():
    device = Device(Simulator(CoreConfig((TINY,), Feature.SIGN, parallelism=2)), [TINY])
    with pytest.raises(UnsupportedError):
        device.keygen(TINY)
    check_refusal(device, DAMAGED)
    assert EXAMPLE.signs_correctly(device)


def test_sign_checks_a_key_once_and_counts_that_apart(device):
    def sign(key):
        return device.sign(key, EXAMPLE.message, insecure_seed=EXAMPLE.delta)

    fields = {PacketField.SECRET_KEY: EXAMPLE.secret_key, PacketField.SEED: EXAMPLE.delta}
    bare = device.execute(Opcode.SIGN, TINY, fields, EXAMPLE.message, raw_seed=True)
    first, second = sign(EXAMPLE.secret_key), sign(EXAMPLE.secret_key)
    assert [first.cycles, second.cycles] == about([bare.cycles] * 2)
    assert first.check_cycles == about(device.load_secret_key(EXAMPLE.secret_key).cycles)
    assert second.check_cycles == 0
    for _ in range(2):
        with pytest.raises(BadKeyError):
            sign(DAMAGED)
    assert sign(device.keygen(TINY).secret_key).check_cycles == 0


def test_a_check_does_not_destroy_a_sealed_key(device, core):
    sealed = Example(ODD, 0)
    core.feed_entropy(sealed.key_seed)
    device.keygen_sealed(ODD)
    for host in (device, Device(Unchecking(core), SMALL_SETS)):
        for key in (EXAMPLE.secret_key, DAMAGED):
            with pytest.raises(KeySealedError):
                host.sign(key, b"")
    with pytest.raises(KeySealedError):
        device.load_secret_key(EXAMPLE.secret_key, transient=True)
    device.abort()
    assert holds(device) == (Resident.SEALED, "odd")
    check_resident_key_signs(device, sealed)


def test_a_transient_key_lasts_until_an_abort(device):
    device.load_secret_key(EXAMPLE.secret_key, transient=True)
    check_resident_key_signs(device, EXAMPLE)
    assert holds(device) == (Resident.TRANSIENT, "tiny")
    device.abort()
    with pytest.raises(NoKeyError):
        device.sign_resident(TINY, b"")

    device.load_secret_key(EXAMPLE.secret_key, transient=True)
    device.load_secret_key(EXAMPLE.secret_key)
    device.abort()
    assert holds(device) == (Resident.SECRET, "tiny")


def test_a_transient_key_goes_with_an_abort_in_any_cycle_around_its_status(device, core):
    example = Example(LEAST, 0)
    cycles = device.load_secret_key(example.secret_key, transient=True).cycles
    device.abort()
    for delay in range(cycles - 6, cycles + 6):
        core.wait_idle()
        core.send(example.command(Opcode.LOAD_SECRET_KEY, transient=True))
        end = core.cycles + delay
        while core.cycles < end:
            core.run(end - core.cycles)
        device.abort()
        assert holds(device) == (Resident.NONE, None)


def test_the_host_checks_for_a_core_that_does_not(core):
    device = Device(Unchecking(core), SMALL_SETS)
    assert holds(device) == (Resident.UNKNOWN, None)
    for call in (device.load_secret_key, lambda key: device.sign(key, b"")):
        with pytest.raises(BadKeyError):
            call(DAMAGED)
    keygen = device.keygen(TINY, insecure_seed=EXAMPLE.key_seed)
    device.keygen(LEAST)
    assert device.sign(EXAMPLE.secret_key, b"").check_cycles == about(keygen.cycles)
    assert device.load_secret_key(EXAMPLE.secret_key).check_cycles == about(keygen.cycles)
    with pytest.raises(UnsupportedError, match="once its host has gone"):
        device.load_secret_key(EXAMPLE.secret_key, transient=True)


def test_the_model_checks_only_as_a_last_resort_and_says_so(core):
    device = Device(Unchecking(core, Feature.SIGN), SMALL_SETS)
    with pytest.warns(UserWarning, match="the Python model checks"), pytest.raises(BadKeyError):
        device.sign(DAMAGED, b"")
    with pytest.warns(UserWarning, match="the Python model checks"):
        assert EXAMPLE.signs_correctly(device)
