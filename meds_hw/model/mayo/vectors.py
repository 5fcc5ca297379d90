"""Elements of GF(16), and m-vectors of them. In any array, an m-vector is the last axis."""

from collections.abc import Sequence
from math import prod

import numpy as np

from meds_hw.model import aes
from meds_hw.model.binary_field import BinaryField
from meds_hw.model.binary_linalg import BinaryAlgebra, Elements
from meds_hw.schemes.mayo.sets import ELEMENT_BITS, FIELD_MODULUS, TAIL_ELEMENTS, MayoSet

GF16 = BinaryAlgebra(BinaryField(FIELD_MODULUS, generator=0b10))


def from_bytes(data: bytes, *shape: int) -> Elements:
    """An array of the first elements, row by row. A byte has two, the first in its low half."""
    high, low = np.divmod(np.frombuffer(data, np.uint8), 1 << ELEMENT_BITS)
    return np.column_stack([low, high]).ravel()[: prod(shape)].reshape(shape)


def to_bytes(elements: Elements) -> bytes:
    """An even number of elements, row by row."""
    low, high = elements.reshape(-1, 2).T
    return (low | high << ELEMENT_BITS).tobytes()


def stream(params: MayoSet, key: bytes, iv: bytes, count: int) -> Elements:
    """The first m-vectors of AES-128's key stream."""
    return from_bytes(aes.key_stream(key, iv, count * params.vector_bytes), count, params.m)


def fold(params: MayoSet, terms: Sequence[tuple[int, Elements]]) -> Elements:
    """Σ z^power·term over pairs of a power and a term. The terms have one shape."""
    m, highest = params.m, max(power for power, _ in terms)
    total = np.zeros((*terms[0][1].shape[:-1], m + highest), np.uint8)
    for power, term in terms:
        total[..., power : power + m] ^= term
    for power in reversed(range(highest)):
        overflow = total[..., m + power, None]
        total[..., power : power + TAIL_ELEMENTS] ^= GF16.multiply(overflow, params.tail)
    return total[..., :m]
