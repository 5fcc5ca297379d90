"""Bytes and field elements drawn from a seed, through SHAKE256."""

from collections.abc import Iterator
from hashlib import shake_256

import numpy as np

from meds_hw.model.codec import cut, unpack
from meds_hw.model.linalg import Array


def u32(value: int) -> bytes:
    return value.to_bytes(4, "little")


def xof(data: bytes, *lengths: int) -> list[bytes]:
    """SHAKE256(data), cut into consecutive pieces of these lengths."""
    return cut(shake_256(data).digest(sum(lengths)), *lengths)


def squeeze(seed: bytes) -> Iterator[bytes]:
    """SHAKE256(seed) without end. hashlib cannot resume, so each chunk doubles the output."""
    start, end = 0, 512
    while True:
        yield shake_256(seed).digest(end)[start:]
        start, end = end, 2 * end


def elements(q: int, seed: bytes) -> Iterator[int]:
    """The low bits of each 16-bit word, as many as q has, except where they are q or more."""
    for chunk in squeeze(seed):
        words = np.frombuffer(chunk, "<u2") & (1 << q.bit_length()) - 1
        yield from words[words < q].tolist()


def values_below(data: bytes, modulus: int) -> Array:
    """Cut any bytes into candidates of ⌈log2 modulus⌉ bits, and drop those that are too large."""
    bits = (modulus - 1).bit_length()
    candidates = unpack(data, bits, 8 * len(data) // bits)
    return candidates[candidates < modulus]


def fill(stream: Iterator[int], *shape: int) -> Array:
    """An array of the next values, row by row."""
    return np.fromiter(stream, np.int64, count=int(np.prod(shape))).reshape(shape)
