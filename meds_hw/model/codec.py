"""Numbers as bytes: `bits` bits each, least significant bit first."""

from itertools import accumulate, pairwise

import numpy as np

from meds_hw.model.linalg import Array


def pack(values: Array, bits: int) -> bytes:
    """Pack the values row by row, with zero bits up to the next whole byte."""
    digits = values.reshape(-1, 1) >> np.arange(bits) & 1
    return np.packbits(digits.astype(np.uint8), bitorder="little").tobytes()


def unpack(data: bytes, bits: int, count: int) -> Array:
    """The first `count` values. Padding bits are ignored."""
    digits = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")
    return digits[: count * bits].reshape(count, bits) @ (1 << np.arange(bits, dtype=np.int64))


def pieces(data: bytes, size: int) -> list[bytes]:
    """Cut `data` into pieces of one size."""
    return [data[start : start + size] for start in range(0, len(data), size)]


def cut(data: bytes, *sizes: int) -> list[bytes]:
    """Cut the start of `data` into consecutive pieces of these sizes."""
    return [data[start:end] for start, end in pairwise(accumulate(sizes, initial=0))]
