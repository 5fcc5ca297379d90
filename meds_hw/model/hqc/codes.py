"""The concatenated code: each byte of a Reed–Solomon word becomes a Reed–Muller block."""

from meds_hw.model.binary_field import BinaryField
from meds_hw.model.reed_muller import ReedMuller
from meds_hw.model.reed_solomon import ReedSolomon
from meds_hw.schemes.hqc.conventions import FIELD_GENERATOR, FIELD_MODULUS, RM_INDEX_MASK
from meds_hw.schemes.hqc.sets import HqcSet

FIELD = BinaryField(FIELD_MODULUS, FIELD_GENERATOR)


def outer_code(params: HqcSet) -> ReedSolomon:
    return ReedSolomon(FIELD, params.t)


def inner_code(params: HqcSet) -> ReedMuller:
    return ReedMuller(params.copies, RM_INDEX_MASK)


def encode(params: HqcSet, message: bytes) -> bytes:
    return inner_code(params).encode(outer_code(params).encode(message))


def decode(params: HqcSet, blocks: bytes) -> bytes:
    return outer_code(params).decode(inner_code(params).decode(blocks))
