"""Counter mode from the `cryptography` package's AES."""

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes


def key_stream(start, count):
    key, iv = start[:16], start[16:]
    blocks = b"".join((int.from_bytes(iv, "big") ^ n).to_bytes(16, "big") for n in range(count))
    return Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(blocks)
