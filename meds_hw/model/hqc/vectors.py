"""Vectors as bytes, and the three ways to draw one."""

from collections.abc import Iterator
from itertools import chain, islice

from meds_hw.model.cyclic import low_bits
from meds_hw.model.sampling import squeeze
from meds_hw.schemes.hqc.sets import KEY_CANDIDATE_BYTES, NOISE_CANDIDATE_BYTES


def from_bytes(data: bytes) -> int:
    """Padding bits are kept."""
    return int.from_bytes(data, "little")


def to_bytes(vector: int, size: int) -> bytes:
    """The first `size` bytes."""
    return low_bits(vector, 8 * size).to_bytes(size, "little")


def xof_stream(seed: bytes) -> Iterator[int]:
    """The bytes of SHAKE256(seed). Each sampler goes on where the one before it stopped."""
    return chain.from_iterable(squeeze(seed))


def _read(stream: Iterator[int], size: int) -> int:
    data = bytes(islice(stream, size))
    if len(data) < size:
        raise ValueError("the stream of random bytes ended before the vector was complete")
    return from_bytes(data)


def dense_vector(seed: bytes, n: int) -> int:
    return low_bits(_read(xof_stream(seed), -(-n // 8)), n)


def key_vector(stream: Iterator[int], n: int, weight: int) -> list[int]:
    """Uniform positions: a candidate is dropped if it would bias them, or repeats one."""
    limit = (1 << 8 * KEY_CANDIDATE_BYTES) // n * n
    positions: list[int] = []
    while len(positions) < weight:
        candidate = _read(stream, KEY_CANDIDATE_BYTES)
        if candidate < limit and candidate % n not in positions:
            positions.append(candidate % n)
    return positions


def noise_vector(stream: Iterator[int], n: int, weight: int) -> list[int]:
    """Nearly uniform positions, from one candidate each.

    Position i is at least i. So if a later one equals it, i itself is still free.
    """
    candidates = [_read(stream, NOISE_CANDIDATE_BYTES) for _ in range(weight)]
    positions = [i + (c * (n - i) >> 8 * NOISE_CANDIDATE_BYTES) for i, c in enumerate(candidates)]
    for i in reversed(range(weight)):
        if positions[i] in positions[i + 1 :]:
            positions[i] = i
    return positions
