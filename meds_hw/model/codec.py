"""Field elements as bytes: `params.bits` bits each, least significant bit first."""

import numpy as np

from meds_hw.model.linalg import Array
from meds_hw.schemes.meds.sets import ParameterSet


def pack(params: ParameterSet, values: Array) -> bytes:
    """Pack the values row by row, with zero bits up to the next whole byte."""
    bits = np.unpackbits(values.ravel().astype("<u2").view(np.uint8), bitorder="little")
    return np.packbits(bits.reshape(-1, 16)[:, : params.bits], bitorder="little").tobytes()


def unpack(params: ParameterSet, data: bytes, count: int) -> Array:
    """The first `count` values, each taken mod q. Padding bits are ignored."""
    bits = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")
    weights = 1 << np.arange(params.bits, dtype=np.int64)
    return bits[: count * params.bits].reshape(count, params.bits) @ weights % params.q


def unpack_matrices(params: ParameterSet, data: bytes) -> list[Array]:
    """The n×n matrices in `data`, each packed on its own."""
    n = params.n
    return [unpack(params, part, n * n).reshape(n, n) for part in pieces(data, params.matrix_bytes)]


def pieces(data: bytes, size: int) -> list[bytes]:
    """Cut `data` into pieces of one size."""
    return [data[start : start + size] for start in range(0, len(data), size)]
