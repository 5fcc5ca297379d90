"""What MEDS's engine can be built for."""

from meds_hw.schemes.meds.sets import MedsConfig, ParameterSet, max_n

MAX_ROUNDS = 2048


def check_limits(config: MedsConfig) -> None:
    for params in config.sets:
        _check_set(params)
    if len({params.public_key_bytes for params in config.sets}) != len(config.sets):
        raise ValueError("commands name a set by its public key's length, so these must differ")
    if (3 + max(params.s for params in config.sets)) * max_n(config) ** 2 > 8192:
        raise ValueError("(s + 3)·n² must be at most 8192, the size of a matrix store")


def _check_set(params: ParameterSet) -> None:
    for holds, reason in [
        (params.n % 2 == 0, "n must be even, because elements travel in pairs"),
        (params.n <= 32, "n must be at most 32"),
        (
            11 <= params.q < 8192,
            "q must be from 11 to 8191, for the retry counts and inverse table",
        ),
        (params.s <= 8, "s must be at most 8"),
        (
            params.t <= MAX_ROUNDS,
            f"t must be at most {MAX_ROUNDS}, so that a wipe reaches the whole tree",
        ),
        (params.tree_seed_bytes in (8, 16, 24, 32), "a tree seed must be 8, 16, 24 or 32 bytes"),
        (params.digest_bytes in (8, 16, 24, 32), "the digest must be 8, 16, 24 or 32 bytes"),
        (params.path_bytes <= 16384, "the path must be at most 16384 bytes"),
    ]:
        if not holds:
            raise ValueError(f"the core cannot be built for {params.name}: {reason}")
