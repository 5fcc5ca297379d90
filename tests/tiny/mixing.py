"""What the tiny schemes have in place of a hash: a sponge of one word."""

from enum import IntEnum

from meds_hw.protocol import WORD_BYTES, words

ROUNDS = 2
"""Those that come before each word is absorbed or squeezed."""

_WORD_MASK = (1 << 64) - 1
_ODD_CONSTANT = 0x9E3779B97F4A7C15  # so that zero does not stay zero


class Purpose(IntEnum):
    """What a sponge is for. It starts from this byte, below the number of its set."""

    SEED = 1
    SECRET_KEY = 2
    PUBLIC_KEY = 3
    NONCE = 4
    PAD = 5
    COMMITMENT = 6
    TAG = 7
    SHARED_SECRET = 8


def mix(word):
    """One round, on an integer or an Amaranth value. It permutes the words."""
    word = (word ^ word << 21 ^ _ODD_CONSTANT) & _WORD_MASK
    word = (word + (word << 7)) & _WORD_MASK
    return word ^ word >> 29


class Sponge:
    """Absorbs `values`, each padded with zeros to whole words."""

    def __init__(self, params, purpose, *values):
        self._state = params.number << 8 | purpose
        for value in values:
            for at in range(0, len(value), WORD_BYTES):
                self._state = self._stir() ^ int.from_bytes(value[at : at + WORD_BYTES], "little")

    def squeeze(self, size):
        """The rest of the last word is dropped."""
        stream = b"".join(self._stir().to_bytes(WORD_BYTES, "little") for _ in range(words(size)))
        return stream[:size]

    def mask(self, value):
        """`value`, added bit by bit to as many squeezed bytes."""
        return bytes(a ^ b for a, b in zip(value, self.squeeze(len(value)), strict=True))

    def _stir(self):
        for _ in range(ROUNDS):
            self._state = mix(self._state)
        return self._state


def split(params, field, value):
    """The parts of a key, signature or ciphertext."""
    parts = []
    for size in params.parts(field).values():
        parts.append(value[:size])
        value = value[size:]
    return parts
