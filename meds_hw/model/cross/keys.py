"""Key generation. A secret key is its own seed, so any bytes of the right length are one."""

from typing import NamedTuple

from meds_hw.model.codec import pack, pieces
from meds_hw.model.cross.code import PublicCode, expand_code
from meds_hw.model.cross.hashes import sample, xof
from meds_hw.model.linalg import Array
from meds_hw.schemes.cross.sets import CrossSet


class Witness(NamedTuple):
    public_seed: bytes
    code: PublicCode
    e: Array
    """The secret exponents."""


def key_seeds(params: CrossSet, secret_key: bytes) -> list[bytes]:
    """The seed of e, and the public seed."""
    size = params.digest_size
    return pieces(xof(params, secret_key, params.key_tag, 2 * size), size)


def expand_key(params: CrossSet, secret_key: bytes) -> Witness:
    secret_seed, public_seed = key_seeds(params, secret_key)
    e = sample(params, secret_seed, params.secret_tag, params.z, params.m)
    return Witness(public_seed, expand_code(params, public_seed), e)


def keygen(params: CrossSet, seed: bytes) -> tuple[bytes, bytes]:
    public_seed, code, e = expand_key(params, seed)
    return public_seed + pack(code.syndrome(code.lift(e)), params.p_bits), seed
