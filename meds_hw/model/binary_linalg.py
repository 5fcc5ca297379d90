"""Linear algebra over a binary field of at most 256 elements. To add arrays, XOR them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from meds_hw.model.binary_field import BinaryField

Elements = NDArray[np.uint8]


class Solution(NamedTuple):
    x: Elements
    free_columns: tuple[int, ...]
    """Those that are a combination of the columns before them."""


class BinaryAlgebra:
    def __init__(self, field: BinaryField) -> None:
        self.field = field
        elements = range(field.order + 1)
        products = [[field.multiply(a, b) for b in elements] for a in elements]
        self._products = np.array(products, np.uint8)

    def multiply(self, a: ArrayLike, b: ArrayLike) -> Elements:
        """Element by element, with NumPy's broadcasting."""
        return self._products[np.asarray(a), np.asarray(b)]

    def combine(self, weights: Elements, terms: Elements) -> Elements:
        """The matrix product: entry i is Σ weights[i, j]·terms[j]. A term may have any shape."""
        sums = np.zeros((len(weights), *terms.shape[1:]), np.uint8)
        # Taking the weights bit by bit leaves few products, and XOR does the bulk of the work.
        for bit in range(self.field.order.bit_length()):
            chosen = [np.bitwise_xor.reduce(terms[row & 1 << bit != 0]) for row in weights]
            sums ^= self._products[1 << bit].take(chosen)
        return sums

    def solve(self, a: Elements, y: Elements, free_values: Elements) -> Solution | None:
        """The x with A·x = y that equals `free_values` in every free column.

        None if A's rows are dependent, even if there is such an x.
        """
        work = np.column_stack([a, y])
        unused, pivot_rows = np.ones(len(a), bool), {}
        for column in range(a.shape[1]):
            if not len(candidates := np.flatnonzero(unused & (work[:, column] != 0))):
                work[:, -1] ^= self.multiply(work[:, column], free_values[column])
                continue
            pivot_rows[column] = row = candidates[0]
            unused[row] = False
            scaled = self.multiply(work[row], self.field.inverse(int(work[row, column])))
            work ^= self._products[:, scaled][work[:, column]]
            work[row] = scaled
        if unused.any():
            return None
        x = free_values.copy()
        x[list(pivot_rows)] = work[list(pivot_rows.values()), -1]
        return Solution(x, tuple(c for c in range(len(x)) if c not in pivot_rows))
