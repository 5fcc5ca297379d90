"""The four hashes G, H, I and J. G and I give two seeds each."""

from hashlib import sha3_256, sha3_512

from meds_hw.model.codec import pieces
from meds_hw.schemes.hqc.conventions import DOMAIN_G, DOMAIN_H, DOMAIN_I, DOMAIN_J, SEED_BYTES


def hash_g(data: bytes) -> list[bytes]:
    return pieces(sha3_512(data + bytes([DOMAIN_G])).digest(), SEED_BYTES)


def hash_h(data: bytes) -> bytes:
    return sha3_256(data + bytes([DOMAIN_H])).digest()


def hash_i(data: bytes) -> list[bytes]:
    return pieces(sha3_512(data + bytes([DOMAIN_I])).digest(), SEED_BYTES)


def hash_j(data: bytes) -> bytes:
    return sha3_256(data + bytes([DOMAIN_J])).digest()
