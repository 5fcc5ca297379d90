"""MEDS parameter sets and the sizes that follow from them. Sizes are in bytes."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isqrt
from typing import TYPE_CHECKING, TypeAlias

from meds_hw.protocol import Feature, PacketField
from meds_hw.schemes.description import SchemeSet

if TYPE_CHECKING:
    from meds_hw.config import CoreConfig

SEED_BYTES = 32
"""The length of a key seed, δ, the salt and every other seed outside the tree."""


def ceil_log2(value: int) -> int:
    return (value - 1).bit_length()


@dataclass(frozen=True)
class ParameterSet(SchemeSet):
    """A square MEDS parameter set: all three dimensions are `n`."""

    package = "meds_hw.schemes.meds"

    q: int
    """The field's prime."""
    n: int
    s: int
    """The number of codes, the base code included."""
    t: int
    """The number of rounds."""
    w: int
    """The number of challenged rounds."""
    tree_seed_bytes: int = 16
    digest_bytes: int = 32

    def __post_init__(self) -> None:
        prime = self.q > 2 and all(self.q % d for d in range(2, isqrt(self.q) + 1))
        for holds, reason in [
            (prime and self.q < 1 << 16, f"q must be an odd prime below 65536, not {self.q}"),
            (self.n >= 3, f"n must be at least 3, not {self.n}"),
            (2 <= self.s <= 256, f"s must be from 2 to 256, not {self.s}"),
            (1 <= self.w < self.t, f"w must be from 1 to t − 1, not {self.w}"),
            (self.tree_seed_bytes > 0 < self.digest_bytes, "seeds and digests cannot be empty"),
        ]:
            if not holds:
                raise ValueError(f"{self.name}: {reason}")

    @property
    def number(self) -> int:
        return self.public_key_bytes

    def parts(self, value: PacketField) -> Mapping[str, int]:
        return {
            PacketField.PUBLIC_KEY: {"public key": self.public_key_bytes},
            PacketField.SECRET_KEY: {"secret key": self.secret_key_bytes},
            PacketField.SIGNATURE: {
                "responses": self.responses_bytes,
                "path": self.path_bytes,
                "digest": self.digest_bytes,
                "salt": SEED_BYTES,
            },
        }[value]

    def seed_draws(self, operation: Feature) -> tuple[int, ...]:
        return (SEED_BYTES,)

    @property
    def kat_title(self) -> str:
        return self.name.replace("-", "")

    @property
    def bits(self) -> int:
        """The width of a packed element."""
        return self.q.bit_length()

    @property
    def tree_height(self) -> int:
        return ceil_log2(self.t)

    def packed_bytes(self, elements: int) -> int:
        return (elements * self.bits + 7) // 8

    @property
    def matrix_bytes(self) -> int:
        return self.packed_bytes(self.n**2)

    @property
    def commitment_bytes(self) -> int:
        """What one round adds to the hash."""
        return self.packed_bytes(self.n**3 - self.n**2)

    @property
    def code_elements(self) -> int:
        """How many entries of a code a public key stores."""
        return self.n + (self.n - 2) * (self.n**2 - self.n)

    @property
    def path_seeds(self) -> int:
        """The room for seeds in a signature's path."""
        spread = ceil_log2(self.w)
        return 2**spread + self.w * (self.tree_height - spread - 1)

    @property
    def path_bytes(self) -> int:
        return self.path_seeds * self.tree_seed_bytes

    @property
    def responses_bytes(self) -> int:
        return 2 * self.w * self.matrix_bytes

    @property
    def public_key_bytes(self) -> int:
        return SEED_BYTES + (self.s - 1) * self.packed_bytes(self.code_elements)

    @property
    def secret_key_bytes(self) -> int:
        return 2 * SEED_BYTES + 2 * (self.s - 1) * self.matrix_bytes

    @property
    def signature_bytes(self) -> int:
        return self.responses_bytes + self.path_bytes + self.digest_bytes + SEED_BYTES


MEDS_9923 = ParameterSet("MEDS-9923", 4093, 14, 4, 1152, 14, 16, level=1)
MEDS_13220 = ParameterSet("MEDS-13220", 4093, 14, 5, 192, 20, 16, level=1)
MEDS_41711 = ParameterSet("MEDS-41711", 4093, 22, 4, 608, 26, 24, level=3)
MEDS_55604 = ParameterSet("MEDS-55604", 4093, 22, 5, 160, 36, 24, level=3)
MEDS_134180 = ParameterSet("MEDS-134180", 2039, 30, 5, 192, 52, 32, level=5)
MEDS_167717 = ParameterSet("MEDS-167717", 2039, 30, 6, 112, 66, 32, level=5)
TOY = ParameterSet("toy", 8191, 10, 4, 16, 6, 16, digest_bytes=16)

STANDARD_SETS = (MEDS_9923, MEDS_13220, MEDS_41711, MEDS_55604, MEDS_134180, MEDS_167717)

MedsConfig: TypeAlias = "CoreConfig[ParameterSet]"


def primes(config: MedsConfig) -> tuple[int, ...]:
    return tuple(dict.fromkeys(params.q for params in config.sets))


def max_n(config: MedsConfig) -> int:
    return max(params.n for params in config.sets)
