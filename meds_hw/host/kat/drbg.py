"""The random generator of NIST's KATs. It is here to repeat them, not to make secrets."""

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

SEED_BYTES = 48
_KEY_BYTES, _BLOCK_BYTES = 32, 16


class Drbg:
    """AES-256 CTR_DRBG with no derivation function (SP 800-90A)."""

    def __init__(self, seed: bytes) -> None:
        if len(seed) != SEED_BYTES:
            raise ValueError(f"the DRBG's seed must be {SEED_BYTES} bytes long, not {len(seed)}")
        self._key, self._v = bytes(_KEY_BYTES), 0
        self._update(seed)

    def draw(self, size: int) -> bytes:
        data = self._blocks(size)
        self._update(bytes(SEED_BYTES))
        return data

    def _blocks(self, size: int) -> bytes:
        """The first `size` bytes of the next blocks. The rest of the last one is dropped."""
        first = ((self._v + 1) % 2**128).to_bytes(_BLOCK_BYTES, "big")
        self._v += -(-size // _BLOCK_BYTES)
        return Cipher(algorithms.AES(self._key), modes.CTR(first)).encryptor().update(bytes(size))

    def _update(self, data: bytes) -> None:
        state = bytes(a ^ b for a, b in zip(self._blocks(SEED_BYTES), data, strict=True))
        self._key, self._v = state[:_KEY_BYTES], int.from_bytes(state[_KEY_BYTES:], "big")
