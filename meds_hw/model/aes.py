"""AES in counter mode, as a source of pseudorandom bytes."""

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

BLOCK_BYTES = 16


def key_stream(key: bytes, iv: bytes, size: int) -> bytes:
    """The first `size` bytes of AES(key, IV ⊕ 0) ‖ AES(key, IV ⊕ 1) ‖ …

    A block's number is XORed, big-endian, into the IV's last four bytes. Where those are zero,
    that is the usual counter mode.
    """
    count = -(-size // BLOCK_BYTES)
    blocks = np.tile(np.frombuffer(iv, ">u4"), (count, 1))
    blocks[:, -1] ^= np.arange(count, dtype=np.uint32)
    return Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(blocks.tobytes())[:size]
