"""How long HQC's operations take: an estimate, and a bound for when to give up on a core."""

from math import ceil

from meds_hw.protocol import Feature, words
from meds_hw.schemes.hqc.limits import WIDE_FROM_LANES
from meds_hw.schemes.hqc.sets import HqcConfig, HqcSet

_HASH_CYCLES_PER_WORD = 1.5
"""A permutation takes 24 cycles, for 17 words."""
_CYCLES_PER_POSITION = 3
_CYCLES_PER_SYMBOL = 5
"""What decoding takes after the last product word, for each byte of the Reed–Solomon word."""
_FIXED_CYCLES = 200
"""The short hashes, and filling the pipelines."""

_MARGIN = 8
"""Nothing is retried, so the bound only has to cover what the estimate leaves out."""


def expected_cycles(
    config: HqcConfig, params: HqcSet, operation: Feature, message_bytes: int = 0
) -> int:
    lane_bits, sponges = (256, 2) if config.parallelism >= WIDE_FROM_LANES else (128, 1)
    vector_words = words(params.vector_bytes)

    def product(weight: int) -> int:
        return max(ceil(weight / config.parallelism) * ceil(params.n / lane_bits), vector_words)

    hashing = _FIXED_CYCLES + ceil(_HASH_CYCLES_PER_WORD * vector_words * 2 / sponges)
    encrypting = _FIXED_CYCLES + _CYCLES_PER_POSITION * params.w_r + 2 * product(params.w_r)
    decrypting = product(params.w) + _CYCLES_PER_SYMBOL * params.n1
    return {
        Feature.KEYGEN: hashing + product(params.w),
        Feature.ENCAPSULATE: hashing + encrypting,
        Feature.DECAPSULATE: hashing + product(params.w) + decrypting + encrypting,
    }[operation]


def longest_silence(config: HqcConfig) -> int:
    return _MARGIN * max(expected_cycles(config, each, Feature.DECAPSULATE) for each in config.sets)
