"""The public code, and the restricted vectors that exponents stand for."""

from functools import cache
from typing import NamedTuple

import numpy as np

from meds_hw.model.cross.hashes import sample
from meds_hw.model.linalg import Array
from meds_hw.schemes.cross.sets import CrossSet


class PublicCode(NamedTuple):
    params: CrossSet
    w: Array
    """W, m × (n − m) exponents. In RSDP it has no columns."""
    v: Array
    """V, k × (n − k)."""

    def exponents(self, x: Array) -> Array:
        """The n exponents that m stand for."""
        return np.append(x @ self.w % self.params.z, x)

    def lift(self, x: Array) -> Array:
        """The restricted vector of m exponents."""
        params = self.params
        return _powers(params.g, params.z, params.p)[self.exponents(x) % params.z]

    def syndrome(self, x: Array) -> Array:
        k = self.params.k
        return (x[:k] @ self.v + x[k:]) % self.params.p


def expand_code(params: CrossSet, public_seed: bytes) -> PublicCode:
    def matrix(modulus: int, rows: int, start: int) -> Array:
        columns = params.n - rows
        entries = sample(params, public_seed, params.code_tag, modulus, rows * columns, start)
        return entries.reshape(rows, columns)

    w, v = matrix(params.z, params.m, 0), matrix(params.p, params.k, params.matrix_window)
    return PublicCode(params, w, v)


@cache
def _powers(g: int, z: int, p: int) -> Array:
    return np.array([pow(g, exponent, p) for exponent in range(z)])
