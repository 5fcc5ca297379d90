"""TinySig in plain Python."""

from meds_hw.protocol import WORD_BYTES, Feature, PacketField
from tests.tiny.mixing import Purpose, Sponge, split
from tests.tiny.signature import COMMITMENT_BYTES


def expand_seed(params, operation, fresh, secret_key, counter):
    """The raw signing seed that the core makes of a short one."""
    key_seed, _ = split(params, PacketField.SECRET_KEY, secret_key)
    sponge = Sponge(params, Purpose.SEED, key_seed, fresh, counter.to_bytes(WORD_BYTES, "little"))
    return sponge.squeeze(params.seed_bytes(Feature.SIGN, raw=True))


def keygen(params, seed):
    secret = Sponge(params, Purpose.SECRET_KEY, seed).squeeze(params.key_bytes)
    return b"".join(_public_parts(params, secret)), seed + secret


def key_is_sound(params, secret_key):
    key_seed, _ = split(params, PacketField.SECRET_KEY, secret_key)
    return keygen(params, key_seed)[1] == secret_key


def sign(params, secret_key, message, seed):
    _, secret = split(params, PacketField.SECRET_KEY, secret_key)
    nonce = Sponge(params, Purpose.NONCE, secret, seed).squeeze(params.text_bytes)
    return _tag(params, _public_parts(params, secret), nonce, message) + nonce


def verify(params, public_key, message, signature):
    tag, nonce = split(params, PacketField.SIGNATURE, signature)
    return tag == _tag(params, split(params, PacketField.PUBLIC_KEY, public_key), nonce, message)


def _public_parts(params, secret):
    sponge = Sponge(params, Purpose.PUBLIC_KEY, secret)
    return [sponge.squeeze(size) for size in params.parts(PacketField.PUBLIC_KEY).values()]


def _tag(params, public, nonce, message):
    """The message ends in a word whose top byte counts the bytes in it."""
    commitment = Sponge(params, Purpose.COMMITMENT, *public, nonce).squeeze(COMMITMENT_BYTES)
    left_over = len(message) % WORD_BYTES
    message += bytes(WORD_BYTES - 1 - left_over) + bytes([left_over])
    size = params.parts(PacketField.SIGNATURE)["tag"]
    return Sponge(params, Purpose.TAG, commitment, message).squeeze(size)
