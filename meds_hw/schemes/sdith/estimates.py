"""How long SDitH's operations take: an estimate, and a bound for when to give up on a core."""

from meds_hw.protocol import Feature, words
from meds_hw.schemes.sdith.conventions import INDEX_BYTES, VALUE_TAPE_ELEMENTS, chunk_bytes
from meds_hw.schemes.sdith.sets import SdithConfig, SdithSet

_BLOCK_CYCLES = 25
"""A permutation, and a share of what starting a job costs."""
_ARRAY_COLUMNS_PER_CORE = 2
_FIXED_CYCLES = 1000
"""The short hashes, and filling the pipelines."""
_MARGIN = 8
"""Covers what the estimate leaves out, which is most in a tiny set."""


def expected_cycles(
    config: SdithConfig, params: SdithSet, operation: Feature, message_bytes: int = 0
) -> int:
    """Half of the Keccak cores hash, and half expand shares. The slower half sets the pace."""
    pairs, m, k = config.parallelism // 2, params.m, params.k

    def hashing(size: int) -> int:
        return _BLOCK_CYCLES * (size // params.hashes.hash_rate + 1)

    def drawing(count: int) -> int:
        size = chunk_bytes(count) if params.is_prime else count
        return _BLOCK_CYCLES * -(-size // params.hashes.xof_rate)

    matrix = drawing(k * (m - k))
    product = k * -(-(m - k) // (_ARRAY_COLUMNS_PER_CORE * config.parallelism))
    if operation is Feature.KEYGEN:
        tape = drawing(VALUE_TAPE_ELEMENTS if params.is_prime else 2 * params.w)
        polynomials = m * params.n // (4 * config.parallelism) + params.w * params.u // 8
        return _FIXED_CYCLES + tape + max(matrix, polynomials) + product

    node = hashing(1 + params.digest_size + 2 * INDEX_BYTES + params.seed_size)
    hash_side = 2 * params.leaves * node + hashing(params.leaves * params.digest_size)
    xof_side = params.leaves * drawing(params.share_bytes)
    repetition = max(hash_side // pairs, xof_side // pairs, product)
    evaluation = (1 + 2 // pairs) * (m + 2 * params.w)
    answer = hashing(message_bytes + params.transcript_bytes) + words(params.signature_bytes)
    return _FIXED_CYCLES + matrix + product + params.tau * (repetition + evaluation) + answer


def longest_silence(config: SdithConfig) -> int:
    return _MARGIN * max(expected_cycles(config, params, Feature.SIGN) for params in config.sets)
