"""The model's steps that know no scheme: AES's key stream, and linear algebra over GF(2^m)."""

from functools import reduce
from itertools import product
from operator import xor

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from meds_hw.model.aes import key_stream
from meds_hw.model.binary_field import BinaryField
from meds_hw.model.binary_linalg import BinaryAlgebra

GF4, GF256 = BinaryAlgebra(BinaryField(0b111, 2)), BinaryAlgebra(BinaryField(0x11D, 2))
blocks = st.binary(min_size=16, max_size=16)


def over_gf4(*shape):
    return arrays(np.uint8, shape, elements=st.integers(0, 3), fill=st.nothing())


@given(blocks, blocks, st.integers(0, 5000))
def test_a_block_s_number_is_xored_into_the_iv(key, iv, size):
    counters = b"".join((int.from_bytes(iv) ^ number).to_bytes(16) for number in range(313))
    expected = Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(counters)
    assert key_stream(key, iv, size) == expected[:size]


@given(arrays(np.uint8, (2, 3)), arrays(np.uint8, (3, 4)))
def test_combine_is_the_matrix_product(a, b):
    def dot(row, column):
        return reduce(xor, map(GF256.field.multiply, row, column))

    expected = [[dot(row, column) for column in b.T.tolist()] for row in a.tolist()]
    assert GF256.combine(a, b).tolist() == expected


def span(columns):
    weights = np.array(list(product(range(4), repeat=len(columns))), np.uint8)
    return {vector.tobytes() for vector in GF4.combine(weights, columns)}


@given(over_gf4(3, 4), over_gf4(3), over_gf4(4))
def test_a_system_is_solved_exactly_if_its_columns_span_everything(a, y, free_values):
    solution = GF4.solve(a, y, free_values)
    assert (solution is not None) == (len(span(a.T)) == 4**3)
    if solution:
        free = [c for c in range(4) if a[:, c].tobytes() in span(a.T[:c])]
        assert list(solution.free_columns) == free
        assert (solution.x[free] == free_values[free]).all()
        assert (GF4.combine(a, solution.x) == y).all()
