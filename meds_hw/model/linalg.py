"""Linear algebra mod q. A code is an n×n×n array: `code[i]` is its slice P_i."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inverse(matrix: Array, q: int) -> Array | None:
    """The inverse by Gauss-Jordan elimination, or None if the matrix is singular."""
    n = len(matrix)
    work = np.hstack([matrix % q, np.eye(n, dtype=np.int64)])
    for k in range(n):
        if not work[k, k]:
            pivot = k + work[k:, k].argmax()
            if not work[pivot, k]:
                return None
            work[[k, pivot]] = work[[pivot, k]]
        row = work[k] * pow(int(work[k, k]), -1, q) % q
        work = (work - work[:, k, None] * row) % q
        work[k] = row
    return work[:, n:]


def is_singular(matrix: Array, q: int) -> bool:
    return inverse(matrix, q) is None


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
