"""Matrix codes. A code is an n×n×n array: `code[i]` is its slice P_i."""

import numpy as np

from meds_hw.model.codec import pieces, unpack
from meds_hw.model.linalg import Array, inverse
from meds_hw.schemes.meds.sets import ParameterSet


def pi(a: Array, b: Array, code: Array, q: int) -> Array:
    """π(A, B, G): every slice P becomes A·P·B."""
    return (a @ code % q) @ b % q


def combine(t: Array, code: Array, q: int) -> Array:
    """T·G: slice i becomes Σ_j T[i, j]·P_j."""
    return np.tensordot(t, code, axes=1) % q


def systematic_form(code: Array, q: int) -> Array | None:
    """SF(G), in which the slices' first rows form the identity, or None if there is none."""
    t = inverse(code[:, 0], q)
    return None if t is None else combine(t, code, q)


def systematic_code(rest: Array) -> Array:
    """The code [ I | R ], from R as n slices without their first rows."""
    return np.concatenate([np.eye(len(rest), dtype=np.int64)[:, None], rest], axis=1)


def unpack_matrices(params: ParameterSet, data: bytes) -> list[Array]:
    """The n×n matrices in `data`, each packed on its own. Their entries are taken mod q."""
    n, parts = params.n, pieces(data, params.matrix_bytes)
    return [unpack(part, params.bits, n * n).reshape(n, n) % params.q for part in parts]
