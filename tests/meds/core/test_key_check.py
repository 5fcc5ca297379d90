"""MEDS's key check, and the host's own for a released core that has none."""

from itertools import count

import pytest

from meds_hw import model
from meds_hw.host import Device
from meds_hw.host.errors import BadKeyError, KeySealedError, UnsupportedError
from meds_hw.protocol import Feature, Resident
from tests.meds.cores import LEAST, ODD, SMALL_SETS, TINY, Unchecking
from tests.schemes.examples import Example, flipped
from tests.schemes.runs import NOTHING, about, holds

EXAMPLE = Example(TINY, 0)
DAMAGED = flipped(EXAMPLE.secret_key, -1)


def test_other_bytes_for_the_same_matrices_are_refused(device):
    example = next(
        e for e in (Example(ODD, seed) for seed in count()) if e.secret_key[64] % 32 < 13
    )
    key = example.secret_key
    plus_q = key[:64] + bytes([key[64] + ODD.q]) + key[65:]
    padded = flipped(key, 8 * (64 + ODD.matrix_bytes) - 1)
    for other in (plus_q, padded):
        assert model.sign(ODD, other, example.message, example.seed) == example.signature
        with pytest.raises(BadKeyError):
            device.load_secret_key(other)
        assert holds(device) == NOTHING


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
    assert model.verify(ODD, sealed.public_key, b"m", device.sign_resident(ODD, b"m").signature)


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
        signed = device.sign(EXAMPLE.secret_key, EXAMPLE.message, insecure_seed=EXAMPLE.seed)
    assert signed.signature == EXAMPLE.signature
