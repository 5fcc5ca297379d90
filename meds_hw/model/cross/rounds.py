"""One round: what its seed gives, its two commitments, and its answer to the first challenge."""

from typing import NamedTuple

from meds_hw.model.codec import pack
from meds_hw.model.cross.code import PublicCode
from meds_hw.model.cross.hashes import digest, sample
from meds_hw.model.linalg import Array
from meds_hw.schemes.cross.sets import CrossSet


class Masks(NamedTuple):
    e: Array
    """e′, the m exponents that mask the secret."""
    u: Array
    """u′, the n entries that mask y."""


def expand_round(params: CrossSet, salt: bytes, index: int, seed: bytes) -> Masks:
    data, tag = seed + salt, params.round_tag + index
    return Masks(
        sample(params, data, tag, params.z, params.m),
        sample(params, data, tag, params.p, params.n, start=params.window),
    )


def syndrome_commitment(
    params: CrossSet, salt: bytes, index: int, syndrome: Array, packed_v: bytes
) -> bytes:
    """cmt0, to s′ and v."""
    return digest(params, pack(syndrome, params.p_bits) + packed_v + salt, params.round_tag + index)


def seed_commitment(params: CrossSet, salt: bytes, index: int, seed: bytes) -> bytes:
    """cmt1."""
    return digest(params, seed + salt, params.round_tag + index)


def answer(code: PublicCode, masks: Masks, challenge: int) -> bytes:
    """y = u′ + c·Lift(e′), packed."""
    params = code.params
    return pack((masks.u + challenge * code.lift(masks.e)) % params.p, params.p_bits)
