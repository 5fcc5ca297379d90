"""Linear algebra modulo a prime q."""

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
