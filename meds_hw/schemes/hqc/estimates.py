"""How long HQC's operations take: an estimate, and a bound for when to give up on a core."""

from math import ceil

from meds_hw.protocol import Feature, words
from meds_hw.schemes.hqc.sets import HqcConfig, HqcSet

_LANE_BITS = 256
_NARROWEST_LANE_BITS = 64

_HASH_CYCLES_PER_WORD = 1.5
"""A permutation takes 24 cycles, for 17 words."""
_CYCLES_PER_POSITION = 3
_CYCLES_PER_SYMBOL = 5
"""What decoding takes after the last product word, for each byte of the Reed–Solomon word."""
_FIXED_CYCLES = 150
"""The short hashes, and filling the pipelines."""

_MARGIN = 8
"""Nothing is retried, so the bound only has to cover what the estimate leaves out."""


def _cycles(params: HqcSet, operation: Feature, lanes: int, lane_bits: int) -> int:
    def product(weight: int) -> int:
        return max(ceil(weight / lanes) * ceil(params.n / lane_bits), words(params.vector_bytes))

    hashing = _FIXED_CYCLES + ceil(_HASH_CYCLES_PER_WORD * words(params.vector_bytes))
    encrypting = _FIXED_CYCLES + _CYCLES_PER_POSITION * params.w_r + 2 * product(params.w_r)
    decrypting = product(params.w) + _CYCLES_PER_SYMBOL * params.n1
    return {
        Feature.KEYGEN: hashing + product(params.w),
        Feature.ENCAPSULATE: hashing + encrypting,
        Feature.DECAPSULATE: hashing + product(params.w) + decrypting + encrypting,
    }[operation]


def expected_cycles(
    config: HqcConfig, params: HqcSet, operation: Feature, message_bytes: int
) -> int:
    return _cycles(params, operation, config.parallelism, _LANE_BITS)


def longest_silence(config: HqcConfig) -> int:
    return _MARGIN * max(
        _cycles(params, Feature.DECAPSULATE, config.parallelism, _NARROWEST_LANE_BITS)
        for params in config.sets
    )
