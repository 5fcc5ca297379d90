"""What MEDS draws from a seed."""

from collections.abc import Mapping
from itertools import islice

from meds_hw.model import tree
from meds_hw.model.linalg import Array, is_singular
from meds_hw.model.meds.codes import systematic_code
from meds_hw.model.sampling import elements, fill, squeeze, u32, xof
from meds_hw.model.tree import Node
from meds_hw.schemes.meds.sets import ParameterSet, ceil_log2


def seed_tree(params: ParameterSet, salt: bytes, seeds: Mapping[Node, bytes]) -> dict[Node, bytes]:
    """The given nodes' seeds, and those of every node below them. Each round has a leaf."""

    def split(node: Node, seed: bytes) -> list[bytes]:
        level, j = node
        size = params.tree_seed_bytes
        return xof(salt + seed + u32((1 << level) - 1 + j), size, size)

    return tree.grow(params.t, seeds, split)


def invertible(params: ParameterSet, seed: bytes) -> Array:
    """The first invertible n×n matrix in the seed's elements."""
    stream = elements(params.q, seed)
    while True:
        matrix = fill(stream, params.n, params.n)
        if not is_singular(matrix, params.q):
            return matrix


def base_code(params: ParameterSet, seed: bytes) -> Array:
    """G_0 = [ I | R ], with R filled row by row."""
    n = params.n
    return systematic_code(fill(elements(params.q, seed), n, n - 1, n))


def challenge(params: ParameterSet, digest: bytes) -> list[int]:
    """h_0 … h_{t−1}: w of them are in 1 … s−1 and the rest are zero."""
    stream = (byte for chunk in squeeze(digest) for byte in chunk)

    def draw(bits: int) -> int:
        return int.from_bytes(islice(stream, (bits + 7) // 8), "little") % (1 << bits)

    h = [0] * params.t
    for _ in range(params.w):
        while (position := draw(params.tree_height)) >= params.t or h[position]:
            pass
        while not 0 < h[position] < params.s:
            h[position] = draw(ceil_log2(params.s))
    return h
