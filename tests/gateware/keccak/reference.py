"""What a sponge must give, by hashlib."""

import hashlib
import random

from meds_hw.gateware.keccak.modes import SHA3_224, SHA3_256, SHA3_384, SHA3_512, SHAKE128, SHAKE256
from tests.gateware.byte_strings import words

FUNCTIONS = {
    SHAKE128: hashlib.shake_128,
    SHAKE256: hashlib.shake_256,
    SHA3_256: hashlib.sha3_256,
    SHA3_384: hashlib.sha3_384,
    SHA3_512: hashlib.sha3_512,
    SHA3_224: hashlib.sha3_224,
}
MODES = list(FUNCTIONS)


def message(length):
    return random.Random(length).randbytes(length)


def digest_words(mode):
    """The whole words of a SHA-3 digest, or None for SHAKE."""
    return FUNCTIONS[mode]().digest_size // 8 or None


def output(mode, string, count):
    state = FUNCTIONS[mode](string)
    return words(state.digest() if state.digest_size else state.digest(8 * count))[:count]
