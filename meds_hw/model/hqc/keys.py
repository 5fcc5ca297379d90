"""Key generation. A secret key is its seed, which decapsulation expands in the same way."""

from typing import NamedTuple

from meds_hw.model.cyclic import cyclic_product, from_positions
from meds_hw.model.hqc.hashes import hash_i
from meds_hw.model.hqc.vectors import dense_vector, key_vector, to_bytes, xof_stream
from meds_hw.model.sampling import xof
from meds_hw.schemes.hqc.conventions import SEED_BYTES
from meds_hw.schemes.hqc.sets import HqcSet


class KeySeeds(NamedTuple):
    seed_y: bytes
    seed_h: bytes
    sigma: bytes
    """The secret from which a rejected ciphertext's shared secret is made."""


class ExpandedKey(NamedTuple):
    public_key: bytes
    y: list[int]
    sigma: bytes


def key_seeds(params: HqcSet, secret_key: bytes) -> KeySeeds:
    rho, sigma = xof(secret_key + bytes([params.k]), SEED_BYTES, params.k)
    seed_y, seed_h = hash_i(rho)
    return KeySeeds(seed_y, seed_h, sigma)


def expand(params: HqcSet, secret_key: bytes) -> ExpandedKey:
    n, (seed_y, seed_h, sigma) = params.n, key_seeds(params, secret_key)
    stream = xof_stream(seed_y)
    y, x = (key_vector(stream, n, params.w) for _ in range(2))
    s = from_positions(x) ^ cyclic_product(dense_vector(seed_h, n), y, n)
    return ExpandedKey(seed_h + to_bytes(s, params.vector_bytes), y, sigma)


def keygen(params: HqcSet, seed: bytes) -> tuple[bytes, bytes]:
    return expand(params, seed).public_key, seed
