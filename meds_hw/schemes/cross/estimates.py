"""How long CROSS's operations take: an estimate, and a bound for when to give up on a core."""

from math import ceil

from meds_hw.protocol import Feature, words
from meds_hw.schemes.cross.bounds import least_window
from meds_hw.schemes.cross.conventions import Problem
from meds_hw.schemes.cross.limits import STORE_ENTRIES
from meds_hw.schemes.cross.sets import CrossConfig, CrossSet

_BLOCK_CYCLES = 26
"""A permutation, and handing over the next block."""
_FIXED_CYCLES = 280
"""The single hashes of a step, and filling the pipelines."""
_WAITING_CYCLES = 6
"""What a round loses because its hashes wait for each other."""
_SHUFFLE_CYCLES = 3
"""For each bit of b."""
_GROUP = 8
"""The entries of a vector that move in a cycle."""

_MARGIN = 8
"""Nothing is retried, so the bound only has to cover what the estimate leaves out."""


def expected_cycles(
    config: CrossConfig, params: CrossSet, operation: Feature, message_bytes: int = 0
) -> int:
    """Each pass over the rounds goes at the pace of its busiest block."""

    def hashing(size: int) -> int:
        return _BLOCK_CYCLES * ceil(size / params.rate_bytes)

    key = _FIXED_CYCLES + hashing(params.matrix_window + params.k * params.packed_s)
    if operation is Feature.KEYGEN:
        return key

    t, n, has_two = params.t, params.n, config.parallelism == 2
    expanding = hashing(params.window + least_window(params.p, n, params.security))
    committing = hashing(params.packed_s + params.packed_v + params.digest_size)
    multiplying, node = params.k // 2, _BLOCK_CYCLES * params.trees
    answers, long_hash = hashing(t * params.packed_y), hashing(t * params.digest_size)
    responses = params.opened * (ceil(n / _GROUP) + ceil(params.m / _GROUP))
    others = params.slots * params.seed_size + (params.slots + params.opened) * params.digest_size
    common = _FIXED_CYCLES + hashing(message_bytes) + _SHUFFLE_CYCLES * t
    common += responses + words(others)

    if operation is Feature.VERIFY:
        seeds = node * max(params.w - params.slots, 0)
        checks = params.opened * max(committing, multiplying) + params.slots * node
        hidden = params.w * (expanding + _WAITING_CYCLES)
        rounds = hidden + checks if has_two else max(hidden, checks, answers)
        return common + seeds + rounds + long_hash * (not params.trees)

    busiest = max(expanding + node * has_two, committing + node + _BLOCK_CYCLES * has_two)
    per_entry = _GROUP * (2 if params.problem == Problem.RSDP else 1)
    not_kept = t - STORE_ENTRIES[config.parallelism] // ceil(n / per_entry)
    first_pass = t * (busiest + _WAITING_CYCLES) + long_hash * (not params.trees)
    return key + common + first_pass + max(answers, not_kept * expanding)


def longest_silence(config: CrossConfig) -> int:
    return _MARGIN * max(expected_cycles(config, each, Feature.SIGN) for each in config.sets)
