"""The two hashes that bind a signature together, and the challenges that are drawn from them."""

from collections.abc import Iterable
from typing import NamedTuple

from meds_hw.model.binary_linalg import Elements
from meds_hw.model.sdith.hashes import ElementStream, digest, xof
from meds_hw.schemes.sdith.conventions import HIDDEN_LEAF_STRIDE, POINT_BYTES, HashPrefix
from meds_hw.schemes.sdith.sets import SdithSet


class FirstChallenge(NamedTuple):
    """That of one repetition. Both are points, by half and then by l < t."""

    r: Elements
    epsilon: Elements


def first_hash(
    params: SdithSet, matrix_seed: bytes, salt: bytes, commitments: Iterable[bytes]
) -> bytes:
    """h1, from the commitments by repetition and then by leaf."""
    return digest(params, HashPrefix.H1, matrix_seed, salt, *commitments)


def first_challenge(params: SdithSet, h1: bytes) -> list[FirstChallenge]:
    """Every repetition's r is drawn before any ε."""
    stream, shape = ElementStream.of(params, h1), (params.tau, params.d, params.t, POINT_BYTES)
    r, epsilon = (stream.draw(params.tau * params.points_bytes).reshape(shape) for _ in range(2))
    return list(map(FirstChallenge, r, epsilon))


def second_hash(
    params: SdithSet, message: bytes, salt: bytes, h1: bytes, transcript: bytes
) -> bytes:
    """h2. The message is used nowhere else."""
    return digest(params, HashPrefix.H2, message, salt, h1, transcript)


def hidden_leaves(params: SdithSet, h2: bytes) -> list[int]:
    stream = xof(params, h2, HIDDEN_LEAF_STRIDE * params.tau)
    return [byte % params.leaves for byte in stream[::HIDDEN_LEAF_STRIDE]]
