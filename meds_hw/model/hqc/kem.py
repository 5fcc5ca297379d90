"""Encapsulation and decapsulation, around the encryption of a random message."""

from meds_hw.model.cyclic import cyclic_product, from_positions
from meds_hw.model.hqc.codes import decode, encode
from meds_hw.model.hqc.hashes import hash_g, hash_h, hash_j
from meds_hw.model.hqc.keys import expand
from meds_hw.model.hqc.vectors import dense_vector, from_bytes, noise_vector, to_bytes, xof_stream
from meds_hw.schemes.hqc.conventions import SALT_BYTES, SEED_BYTES
from meds_hw.schemes.hqc.sets import HqcSet


def encrypt(params: HqcSet, public_key: bytes, message: bytes, theta: bytes) -> bytes:
    """u and v. Padding bits in the key's s take part in its product."""
    n, stream = params.n, xof_stream(theta)
    h, s = dense_vector(public_key[:SEED_BYTES], n), from_bytes(public_key[SEED_BYTES:])
    r2, e, r1 = (noise_vector(stream, n, params.w_r) for _ in range(3))
    u = from_positions(r1) ^ cyclic_product(h, r2, n)
    v = from_bytes(encode(params, message)) ^ cyclic_product(s, r2, n) ^ from_positions(e)
    return to_bytes(u, params.vector_bytes) + to_bytes(v, params.code_bytes)


def noisy_code_word(params: HqcSet, y: list[int], ciphertext: bytes) -> bytes:
    """v + u·y, which is the encoded message plus x·r2 + r1·y + e."""
    u, v = ciphertext[: params.vector_bytes], ciphertext[params.vector_bytes : -SALT_BYTES]
    return to_bytes(from_bytes(v) ^ cyclic_product(from_bytes(u), y, params.n), params.code_bytes)


def encapsulate(params: HqcSet, public_key: bytes, seed: bytes) -> tuple[bytes, bytes]:
    """The seed is the message and then the salt."""
    message, salt = seed[: params.k], seed[params.k :]
    shared_secret, theta = hash_g(hash_h(public_key) + message + salt)
    return encrypt(params, public_key, message, theta) + salt, shared_secret


def decapsulate(params: HqcSet, secret_key: bytes, ciphertext: bytes) -> bytes:
    """A ciphertext is accepted if its message and its salt give it again, bit for bit."""
    public_key, y, sigma = expand(params, secret_key)
    message = decode(params, noisy_code_word(params, y, ciphertext))
    again, shared_secret = encapsulate(params, public_key, message + ciphertext[-SALT_BYTES:])
    rejection = hash_j(hash_h(public_key) + sigma + ciphertext)
    return shared_secret if again == ciphertext else rejection
