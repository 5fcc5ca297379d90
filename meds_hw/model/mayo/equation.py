"""The equation F(s) = t that a signature solves.

P is an upper triangular n×n matrix of m-vectors, and s is k vectors of n elements.
"""

from typing import NamedTuple

import numpy as np

from meds_hw.model.aes import BLOCK_BYTES
from meds_hw.model.binary_linalg import Elements
from meds_hw.model.mayo.vectors import GF16, fold, from_bytes, stream
from meds_hw.model.sampling import xof
from meds_hw.schemes.mayo.sets import MayoSet


class HashedMessage(NamedTuple):
    """All of the equation that depends on the message."""

    t: Elements
    lambdas: Elements
    """The n m-vectors with Λ(a) = Σ a[r]·λ_r. They are zero in a set that is not `linear`."""


def digest_of(params: MayoSet, message: bytes) -> bytes:
    return xof(message, params.digest_bytes)[0]


def target_of(params: MayoSet, digest: bytes, salt: bytes) -> HashedMessage:
    t, key, iv = xof(digest + salt, params.vector_bytes, BLOCK_BYTES, BLOCK_BYTES)
    lambdas = stream(params, key, iv, params.n)
    return HashedMessage(
        from_bytes(t, params.m), lambdas if params.linear else np.zeros_like(lambdas)
    )


def bilinear(p: Elements, left: Elements, right: Elements) -> Elements:
    """Entry (i, j) is B(left_i, right_j), where B(a, b) = Σ a[r]·b[c]·P[r][c]."""
    by_column = GF16.combine(left, p).swapaxes(0, 1)
    return GF16.combine(right, by_column).swapaxes(0, 1)


def evaluate(params: MayoSet, p: Elements, lambdas: Elements, s: Elements) -> Elements:
    """F(s) = Σ z^ℓ(i,j)·B(s_i, s_j) + Σ z^ℓ(i,0)·Λ(s_i)."""
    pairs = bilinear(p, s, s)
    pairs[:, 0] ^= GF16.combine(s, lambdas)
    indices = range(params.k)
    return fold(params, [(params.label(i, j), pairs[i, j]) for i in indices for j in indices])
