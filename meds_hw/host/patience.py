"""When to give up on a core."""

from meds_hw.config import CoreConfig


def patience(config: CoreConfig) -> int:
    """Far more cycles than a working core ever spends without taking or giving a word."""
    rounds = max(params.t * params.n**3 for params in config.sets) // config.parallelism
    return 4 * rounds + 500_000
