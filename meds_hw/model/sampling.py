"""Everything that is drawn from a seed, always through SHAKE256."""

from collections.abc import Iterator
from hashlib import shake_256
from itertools import islice

import numpy as np

from meds_hw.model.linalg import Array, is_singular, systematic_code
from meds_hw.schemes.meds.sets import ParameterSet, ceil_log2


def u32(value: int) -> bytes:
    return value.to_bytes(4, "little")


def xof(data: bytes, *lengths: int) -> list[bytes]:
    """SHAKE256(data), cut into consecutive pieces of these lengths."""
    output = iter(shake_256(data).digest(sum(lengths)))
    return [bytes(islice(output, length)) for length in lengths]


def _squeeze(seed: bytes) -> Iterator[bytes]:
    """SHAKE256(seed) without end. hashlib cannot resume, so each chunk doubles the output."""
    start, end = 0, 512
    while True:
        yield shake_256(seed).digest(end)[start:]
        start, end = end, 2 * end


def elements(params: ParameterSet, seed: bytes) -> Iterator[int]:
    """The low bits of each 16-bit word, except where they are q or more."""
    for chunk in _squeeze(seed):
        words = np.frombuffer(chunk, "<u2") & (1 << params.bits) - 1
        yield from words[words < params.q].tolist()


def _fill(stream: Iterator[int], *shape: int) -> Array:
    return np.fromiter(stream, np.int64, count=int(np.prod(shape))).reshape(shape)


def invertible(params: ParameterSet, seed: bytes) -> Array:
    """The first invertible n×n matrix in the seed's elements."""
    stream = elements(params, seed)
    while True:
        matrix = _fill(stream, params.n, params.n)
        if not is_singular(matrix, params.q):
            return matrix


def base_code(params: ParameterSet, seed: bytes) -> Array:
    """G_0 = [ I | R ], with R filled row by row."""
    n = params.n
    return systematic_code(_fill(elements(params, seed), n, n - 1, n))


def challenge(params: ParameterSet, digest: bytes) -> list[int]:
    """h_0 … h_{t−1}: w of them are in 1 … s−1 and the rest are zero."""
    stream = (byte for chunk in _squeeze(digest) for byte in chunk)

    def draw(bits: int) -> int:
        return int.from_bytes(islice(stream, (bits + 7) // 8), "little") % (1 << bits)

    h = [0] * params.t
    for _ in range(params.w):
        while (position := draw(params.tree_height)) >= params.t or h[position]:
            pass
        while not 0 < h[position] < params.s:
            h[position] = draw(ceil_log2(params.s))
    return h
