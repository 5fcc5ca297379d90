"""GF(256) and GF(251), and the points of their extensions. In an array, a point is the last axis.

In GF(251) any byte is an operand, and counts mod 251. Every result is below 251.
"""

from abc import ABC, abstractmethod
from functools import cache, cached_property

import numpy as np
from numpy.typing import ArrayLike

from meds_hw.model.binary_field import BinaryField
from meds_hw.model.binary_linalg import BinaryAlgebra, Elements
from meds_hw.schemes.sdith.conventions import (
    BINARY_GENERATOR,
    BINARY_MODULUS,
    BINARY_ORDER,
    EXTENSIONS,
    POINT_BYTES,
    PRIME_ORDER,
)


def elements_of(data: bytes, *shape: int) -> Elements:
    return np.frombuffer(data, np.uint8).reshape(shape or -1)


class ByteField(ABC):
    """Operands are broadcast as in NumPy. Sums, and products with an element, serve points too."""

    q: int

    @abstractmethod
    def multiply(self, a: ArrayLike, b: ArrayLike) -> Elements: ...

    @abstractmethod
    def sum(self, terms: ArrayLike, axis: int = 0) -> Elements: ...

    @abstractmethod
    def negate(self, a: ArrayLike) -> Elements: ...

    def add(self, *terms: ArrayLike) -> Elements:
        return self.sum(np.broadcast_arrays(*terms))

    def subtract(self, a: ArrayLike, b: ArrayLike) -> Elements:
        return self.add(a, self.negate(b))

    def invert(self, a: Elements) -> Elements:
        return (self.multiply(a[..., None], np.arange(self.q)) == 1).argmax(-1).astype(np.uint8)

    def combine(self, weights: Elements, terms: Elements) -> Elements:
        """Σ weights[…, i]·terms[…, i, :], which is a row times a matrix."""
        return self.sum(self.multiply(weights[..., None], terms), axis=-2)

    def multiply_points(self, a: Elements, b: Elements) -> Elements:
        pairs = self.multiply(a[..., :, None], b[..., None, :])
        return self.combine(pairs.reshape(*pairs.shape[:-2], -1), self._basis_products)

    def powers(self, points: Elements, count: int) -> Elements:
        """The first powers of each point, along a new axis before the last. 0⁰ is taken as 0."""
        table = np.zeros_like(points[..., None, :])
        table[..., 0, 0], step = points.any(axis=-1), points[..., None, :]
        while table.shape[-2] < count:
            table = np.concatenate([table, self.multiply_points(table, step)], axis=-2)
            step = self.multiply_points(step, step)
        return table[..., :count, :]

    @cached_property
    def _basis_products(self) -> Elements:
        """Row 4i + j is the product of the i-th and the j-th of 1, U, Z and U·Z."""
        basis = np.eye(POINT_BYTES, dtype=np.uint8)
        return np.array([self._tower_product(a, b) for a in basis for b in basis])

    def _tower_product(self, a: Elements, b: Elements) -> Elements:
        """(a0 + a1·X)·(b0 + b1·X), where X is Z for four coefficients and U for two."""
        if len(a) == 1:
            return self.multiply(a, b)
        extension, times = EXTENSIONS[self.q], self._tower_product
        square = np.array(extension.z_squared if len(a) == POINT_BYTES else extension.u_squared)
        (a0, a1), (b0, b1), (s0, s1) = (np.split(each, 2) for each in (a, b, square))
        top = times(a1, b1)
        low = self.add(times(a0, b0), times(top, s0))
        return np.append(low, self.add(times(a0, b1), times(a1, b0), times(top, s1)))


class _Gf256(ByteField):
    q = BINARY_ORDER

    def __init__(self) -> None:
        self._algebra = BinaryAlgebra(BinaryField(BINARY_MODULUS, BINARY_GENERATOR))

    def multiply(self, a: ArrayLike, b: ArrayLike) -> Elements:
        return self._algebra.multiply(a, b)

    def sum(self, terms: ArrayLike, axis: int = 0) -> Elements:
        return np.bitwise_xor.reduce(np.asarray(terms, np.uint8), axis)

    def negate(self, a: ArrayLike) -> Elements:
        return np.asarray(a, np.uint8)


class _Gf251(ByteField):
    q = PRIME_ORDER

    def multiply(self, a: ArrayLike, b: ArrayLike) -> Elements:
        return (np.asarray(a, np.uint16) * np.asarray(b, np.uint16) % self.q).astype(np.uint8)

    def sum(self, terms: ArrayLike, axis: int = 0) -> Elements:
        return (np.asarray(terms).sum(axis, np.uint32) % self.q).astype(np.uint8)

    def negate(self, a: ArrayLike) -> Elements:
        return self.multiply(a, self.q - 1)


@cache
def field_of(q: int) -> ByteField:
    return {BINARY_ORDER: _Gf256, PRIME_ORDER: _Gf251}[q]()
