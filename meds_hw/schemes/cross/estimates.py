"""How long CROSS's operations take: an estimate, and a bound for when to give up on a core."""

from math import ceil

from meds_hw.protocol import Feature, words
from meds_hw.schemes.cross.sets import CrossConfig, CrossSet

_BLOCK_CYCLES = 27
"""A permutation, and handing over the next block."""
_FIXED_CYCLES = 300
"""The short hashes, and filling the pipelines."""

_MARGIN = 8
"""Nothing is retried, so the bound only has to cover what the estimate leaves out."""


def expected_cycles(
    config: CrossConfig, params: CrossSet, operation: Feature, message_bytes: int = 0
) -> int:
    """The Keccak cores share the rounds. The hashes of the message and of all y are serial."""

    def hashing(size: int) -> int:
        return _BLOCK_CYCLES * ceil(size / params.rate_bytes)

    key = _FIXED_CYCLES + hashing(params.matrix_window + params.k * params.packed_s)
    if operation is Feature.KEYGEN:
        return key

    stream = hashing(params.window + params.packed_y)
    commitment = hashing(params.packed_s + params.packed_v + params.digest_size)
    short_hashes = _BLOCK_CYCLES * (3 if params.trees else 1)
    rounds = params.t * (stream + commitment + short_hashes) // config.parallelism
    if operation is Feature.VERIFY:
        rounds //= 2
    serial = hashing(message_bytes) + hashing(params.t * params.packed_y)
    return key + rounds + serial + words(params.signature_bytes)


def longest_silence(config: CrossConfig) -> int:
    return _MARGIN * max(expected_cycles(config, each, Feature.SIGN) for each in config.sets)
