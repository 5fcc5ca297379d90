"""How long MEDS's operations take: an estimate, and a bound for when to give up on a core.

The bound counts a round as if none of its stages overlapped, and allows for more retries than
chance gives once in 2⁶⁴ operations. Retries dominate at small primes.
"""

from itertools import count
from math import ceil, log

from meds_hw.protocol import Feature
from meds_hw.schemes.meds.figures import BLOCK_BYTES, BLOCK_CYCLES, floor_cycles
from meds_hw.schemes.meds.sets import MedsConfig, ParameterSet, max_n

_RARITY = 64 * log(2)
"""Bad luck beyond the bound has a probability below e to the minus this."""

_ROUND_CHECKS = 3
"""A round is tried again if A, B or the leading block is singular."""
_KEY_CHECKS = 7
"""A code is tried again if c is 0, or T, Q_0, Q_1, A or one of two leading blocks is singular."""

_ROUNDS_PER_RETRY = 8
"""A retry lets the four rounds in flight run out, and does so twice if B has to be probed.

One attempt at a code of a key is less work than that.
"""

_SEED_CYCLES = 400
"""What a round spends on its seeds in the tree and the sponge, whatever its size."""
_CYCLES_PER_LANE = 32
"""What a round spends on passing through the arrays, which are as long as the largest n needs."""
_CYCLES_PER_POSITION = 10
"""What the challenge spends on each position that it draws."""


def most_failures(successes: int, chance: float) -> int:
    """A bound on the tries that fail before `successes` have succeeded, each with this `chance`."""

    def rarity(failures: int) -> float:
        """Chernoff's exponent for at least so many failures."""
        tries = successes + failures
        outcomes = (successes, chance), (failures, 1 - chance)
        return sum(seen * log(seen / (tries * odds)) for seen, odds in outcomes)

    mean = ceil(successes * (1 - chance) / chance)
    return next(failures for failures in count(mean) if rarity(failures) >= _RARITY)


def _round_cycles(config: MedsConfig, params: ParameterSet) -> int:
    products = params.n**3 // config.parallelism
    hashing = params.commitment_bytes * BLOCK_CYCLES // BLOCK_BYTES
    sampling = 2 * params.n**2 * 2**params.bits // params.q
    return _SEED_CYCLES + sampling + products + hashing + _CYCLES_PER_LANE * max_n(config) // 2


def _regular(params: ParameterSet) -> float:
    """A random matrix is singular less than once in q − 1."""
    return 1 - 1 / (params.q - 1)


def key_cycles(config: MedsConfig, params: ParameterSet) -> int:
    """A bound on generating a key, and so on checking one, which moves no word meanwhile."""
    codes = params.s - 1
    attempts = codes + most_failures(codes, _regular(params) ** _KEY_CHECKS)
    return attempts * _ROUNDS_PER_RETRY * _round_cycles(config, params)


def signature_cycles(config: MedsConfig, params: ParameterSet) -> int:
    """A bound on all the rounds of a signature, and its challenge."""
    retries = most_failures(params.t, _regular(params) ** _ROUND_CHECKS)
    rounds = params.t + retries * _ROUNDS_PER_RETRY
    # By then each of the t positions has come up, however many of them the challenge needs.
    positions = ceil(2**params.tree_height * (log(params.t) + _RARITY))
    return rounds * _round_cycles(config, params) + positions * _CYCLES_PER_POSITION


def longest_silence(config: MedsConfig) -> int:
    bounds = (key_cycles, signature_cycles)
    return max(bound(config, params) for params in config.sets for bound in bounds)


def expected_cycles(
    config: MedsConfig, params: ParameterSet, operation: Feature, message_bytes: int
) -> int:
    transform = params.n**3 // config.parallelism
    if operation is Feature.KEYGEN:
        return _ROUNDS_PER_RETRY * (params.s - 1) * transform
    rounds = (params.t + params.w // 4 + params.s) * transform
    return max(rounds, floor_cycles(params)) + message_bytes * BLOCK_CYCLES // BLOCK_BYTES
