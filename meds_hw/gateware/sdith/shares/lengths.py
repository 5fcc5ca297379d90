"""How much of its XOF a leaf asks for. That is fixed, so that dropped bytes cost no time."""

from functools import cache
from itertools import count
from math import comb

from meds_hw.gateware.linalg.hypercube import MIN_WORDS, Cube
from meds_hw.protocol import WORD_BYTES, words
from meds_hw.schemes.sdith.conventions import BINARY_ORDER, PRIME_ORDER, chunk_bytes
from meds_hw.schemes.sdith.sets import SdithSet

_SECURITY_BITS = 256


def drawn_bytes(params: SdithSet) -> int:
    """A share, or more if that is too short for a `Hypercube`."""
    return max(params.share_bytes, MIN_WORDS * WORD_BYTES)


def cube_of(params: SdithSet, lanes: int) -> Cube:
    """What each lane adds up."""
    dimensions = params.depth - (lanes - 1).bit_length()
    return Cube(dimensions, words(drawn_bytes(params)), params.q if params.is_prime else None)


def usual_blocks(params: SdithSet) -> int:
    """In GF(251), the fewest blocks that are longer than a draw's chunk."""
    size, rate = drawn_bytes(params), params.hashes.xof_rate
    return chunk_bytes(size) // rate + 1 if params.is_prime else -(-size // rate)


@cache
def generous_blocks(params: SdithSet) -> int:
    """Enough for all the leaves of a repetition, but for a chance below 2^−256."""
    if not params.is_prime:
        return usual_blocks(params)

    def suffices(size: int) -> bool:
        short_strings = sum(
            comb(size, kept) * PRIME_ORDER**kept * (BINARY_ORDER - PRIME_ORDER) ** (size - kept)
            for kept in range(drawn_bytes(params))
        )
        return params.leaves * short_strings << _SECURITY_BITS < BINARY_ORDER**size

    return next(n for n in count(usual_blocks(params)) if suffices(n * params.hashes.xof_rate))
