"""Cycle measurements on any `Device`. They are seeded, so a simulator repeats them exactly."""

from collections.abc import Callable, Iterator
from hashlib import shake_256

from meds_hw.host.device import Device
from meds_hw.host.errors import DeviceError
from meds_hw.schemes.description import SchemeSet
from meds_hw.schemes.meds.figures import BLOCK_BYTES, MESSAGE_BYTES
from meds_hw.schemes.meds.sets import SEED_BYTES

LONG_MESSAGE_BLOCKS = 8192

Measurements = Iterator[tuple[str, float]]
"""Operations and their cycles, each given as soon as it has run."""

Trial = Callable[[Device, SchemeSet, int], Measurements]
"""What to measure, given a device, a set and the number of a seed."""


def _inputs(index: int) -> tuple[bytes, bytes, bytes]:
    """A key seed, δ and a message."""
    data = shake_256(b"bench %d" % index).digest(2 * SEED_BYTES + MESSAGE_BYTES)
    return data[:SEED_BYTES], data[SEED_BYTES : 2 * SEED_BYTES], data[2 * SEED_BYTES :]


def whole_operations(device: Device, params: SchemeSet, index: int) -> Measurements:
    """Generate a key pair, sign and verify, each with its key in the command."""
    key_seed, delta, message = _inputs(index)
    keys = device.keygen(params, insecure_seed=key_seed)
    yield "keygen", keys.cycles
    signed = device.sign(keys.secret_key, message, insecure_seed=delta)
    yield "sign", signed.cycles
    verdict = device.verify(keys.public_key, message, signed.signature)
    if not verdict:
        raise DeviceError(f"the core rejects its own {params.name} signature; run `meds-hw kat`")
    yield "verify", verdict.cycles


def precomputed_signing(device: Device, params: SchemeSet, index: int) -> Measurements:
    """Check and load a key, answer a message whose rounds were run ahead, then wipe the key."""
    key_seed, seed, message = _inputs(index)
    secret_key = device.keygen(params, insecure_seed=key_seed).secret_key
    device.wipe()  # δ depends on a counter, which this restarts.
    loaded = device.load_secret_key(secret_key, transient=device.info().checks_keys)
    yield "check", loaded.check_cycles
    device.precompute(params, insecure_seed=seed)
    yield "precomputed", device.sign_precomputed(params, message).cycles
    yield "wipe", device.wipe()


def message_rate(device: Device, params: SchemeSet, index: int) -> Measurements:
    """What each block of a long message adds to a signature."""
    key_seed, delta, message = _inputs(index)
    secret_key = device.keygen(params, insecure_seed=key_seed).secret_key
    short, long = (
        device.sign(secret_key, message + bytes(blocks * BLOCK_BYTES), insecure_seed=delta).cycles
        for blocks in (0, LONG_MESSAGE_BLOCKS)
    )
    yield "message", (long - short) / LONG_MESSAGE_BLOCKS
