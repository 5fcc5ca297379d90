"""What a core is built for: its parameter sets, its operations and its parallelism."""

from dataclasses import dataclass

from meds_hw.params import MEDS_9923, MEDS_13220, STANDARD_SETS, ParameterSet
from meds_hw.protocol import Feature

PARALLELISMS = (2, 4)
ALL_OPERATIONS = Feature.KEYGEN | Feature.SIGN | Feature.VERIFY


def _check_supported(params: ParameterSet) -> None:
    for holds, reason in [
        (params.n % 2 == 0, "n must be even, because elements travel in pairs"),
        (params.n <= 32, "n must be at most 32"),
        (
            11 <= params.q < 8192,
            "q must be from 11 to 8191, for the retry counts and inverse table",
        ),
        (params.s <= 8, "s must be at most 8"),
        (params.t <= 2048, "t must be at most 2048, so that a wipe reaches the whole tree"),
        (params.tree_seed_bytes in (8, 16, 24, 32), "a tree seed must be 8, 16, 24 or 32 bytes"),
        (params.digest_bytes in (8, 16, 24, 32), "the digest must be 8, 16, 24 or 32 bytes"),
        (params.path_bytes <= 16384, "the path must be at most 16384 bytes"),
    ]:
        if not holds:
            raise ValueError(f"the core cannot be built for {params.name}: {reason}")


@dataclass(frozen=True)
class CoreConfig:
    sets: tuple[ParameterSet, ...] = STANDARD_SETS
    """The sets that a command can choose from."""
    features: Feature = ALL_OPERATIONS
    """The operations, and `Feature.ENTROPY` for the stream that sealed keys are made from."""
    parallelism: int = 4
    """Results per clock of each of the three product stages."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "sets", tuple(self.sets))
        if not self.sets:
            raise ValueError("a core needs at least one parameter set")
        for params in self.sets:
            _check_supported(params)
        if len({params.public_key_bytes for params in self.sets}) != len(self.sets):
            raise ValueError("commands name a set by its public key's length, so these must differ")
        if (3 + max(params.s for params in self.sets)) * self.max_n**2 > 8192:
            raise ValueError("(s + 3)·n² must be at most 8192, the size of a matrix store")
        if not self.features & ALL_OPERATIONS:
            raise ValueError("a core needs at least one of keygen, sign and verify")
        if Feature.ENTROPY in self.features and Feature.KEYGEN | Feature.SIGN not in self.features:
            raise ValueError("the entropy stream makes sealed keys, which need keygen and sign")
        if self.parallelism not in PARALLELISMS:
            raise ValueError(
                f"parallelism must be 2 or 4, not {self.parallelism}: the stages work on 2×2 tiles,"
                " and 4 results per clock already saturate the hash"
            )

    @property
    def primes(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(params.q for params in self.sets))

    @property
    def max_n(self) -> int:
        return max(params.n for params in self.sets)


PRESETS = {
    "fast": CoreConfig(),
    "balanced": CoreConfig(parallelism=2),
    "compact": CoreConfig(sets=(MEDS_9923, MEDS_13220), parallelism=2),
}
