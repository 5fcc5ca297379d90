"""SDitH's parameter sets and the sizes that follow from them. Sizes are in bytes."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, fields
from typing import TYPE_CHECKING, Any, TypeAlias

from meds_hw.protocol import Feature, PacketField
from meds_hw.schemes.description import SchemeSet, custom_number
from meds_hw.schemes.sdith.conventions import (
    EXTENSIONS,
    HASHES,
    INDEX_BYTES,
    POINT_BYTES,
    PRIME_ORDER,
    Hashes,
)

if TYPE_CHECKING:
    from meds_hw.config import CoreConfig

MIN_DEPTH = 3
MAX_DEPTH = 8
"""One byte names the hidden leaf."""


@dataclass(frozen=True)
class SdithSet(SchemeSet):
    package = "meds_hw.schemes.sdith"

    q: int
    """The order of the field: 256 or 251. An element is a byte."""
    seed_size: int
    """L: 16, 24 or 32. It decides the hash and the XOF."""
    m: int
    """The length of the code."""
    k: int
    """The dimension of the code."""
    w: int
    """The weight of the secret."""
    d: int
    """The number of *halves* of the secret: 1 or 2."""
    t: int
    """The number of points at which a repetition checks each half."""
    tau: int
    """The number of repetitions."""
    depth: int = MAX_DEPTH
    """The dimension of the hypercube, and the height of a tree."""

    def __post_init__(self) -> None:
        q, m, w, d, most = self.q, self.m, self.w, self.d, 1 << 8 * INDEX_BYTES
        for holds, reason in [
            (q in EXTENSIONS, f"q must be 256 or 251, not {q}"),
            (self.seed_size in HASHES, f"seed_size must be 16, 24 or 32, not {self.seed_size}"),
            (d in (1, 2), f"d must be 1 or 2, not {d}"),
            (d != 2 or m % 2 == w % 2 == 0, "m and w must be multiples of d"),
            (m <= d * q, "m/d must be at most q, because each position is an element"),
            (1 <= self.k < m, f"k must be from 1 to m − 1, not {self.k}"),
            (1 <= w < m, f"w must be from 1 to m − 1, not {w}"),
            (self.t >= 1, f"t must be at least 1, not {self.t}"),
            (1 <= self.tau <= most, f"tau must be from 1 to {most}, not {self.tau}"),
            (
                MIN_DEPTH <= self.depth <= MAX_DEPTH,
                f"depth must be from {MIN_DEPTH} to {MAX_DEPTH}, not {self.depth}",
            ),
        ]:
            if not holds:
                raise ValueError(f"{self.name}: {reason}")

    @property
    def number(self) -> int:
        """A standard set's level followed by the digits of q, and for any other a checksum."""
        if standard := self._standard:
            return int(f"{standard.level}{self.q}")
        return custom_number(self._parameters)

    @property
    def kat_title(self) -> str:
        if self not in STANDARD_SETS:
            return self.name
        return f"sdith_hypercube_cat{self.level}_{'p' if self.is_prime else 'gf'}{self.q}"

    @property
    def _parameters(self) -> tuple[Any, ...]:
        return astuple(self)[len(fields(SchemeSet)) :]

    @property
    def _standard(self) -> "SdithSet | None":
        return next((each for each in STANDARD_SETS if each._parameters == self._parameters), None)

    def parts(self, value: PacketField) -> Mapping[str, int]:
        public_key = {"matrix seed": self.seed_size, "syndrome": self.m - self.k}
        return {
            PacketField.PUBLIC_KEY: public_key,
            PacketField.SECRET_KEY: public_key | {"witness": self.witness_bytes},
            PacketField.SIGNATURE: {
                "salt": self.digest_size,
                "h2": self.digest_size,
                "paths": self.tau * self.depth * self.seed_size,
                "commitments": self.tau * self.digest_size,
                "aux": self.tau * self.aux_bytes,
                "alpha": self.tau * self.points_bytes,
                "beta": self.tau * self.points_bytes,
            },
        }[value]

    def seed_draws(self, operation: Feature) -> tuple[int, ...]:
        """Signing draws the salt, and then each repetition's root."""
        return {
            Feature.KEYGEN: (self.seed_size,),
            Feature.SIGN: (self.digest_size, *[self.seed_size] * self.tau),
        }.get(operation, ())

    @property
    def is_prime(self) -> bool:
        return self.q == PRIME_ORDER

    @property
    def hashes(self) -> Hashes:
        return HASHES[self.seed_size]

    @property
    def digest_size(self) -> int:
        """The length of every hash, and of the salt."""
        return 2 * self.seed_size

    @property
    def n(self) -> int:
        """The length of a half."""
        return self.m // self.d

    @property
    def u(self) -> int:
        """The weight of a half."""
        return self.w // self.d

    @property
    def leaves(self) -> int:
        return 1 << self.depth

    @property
    def witness_bytes(self) -> int:
        """s_A, each half's Q, and each half's P."""
        return self.k + 2 * self.w

    @property
    def gap(self) -> int:
        """The elements that a share draws after its witness and ignores, to align its points."""
        return -self.witness_bytes % POINT_BYTES

    @property
    def points_bytes(self) -> int:
        """t points for each half: the length of a repetition's r, ε, a, b, α or β."""
        return self.d * self.t * POINT_BYTES

    @property
    def product_bytes(self) -> int:
        """t points: the length of a c or a v."""
        return self.t * POINT_BYTES

    @property
    def share_bytes(self) -> int:
        """The witness, the gap, a, b and c."""
        return self.witness_bytes + self.gap + 2 * self.points_bytes + self.product_bytes

    @property
    def aux_bytes(self) -> int:
        """The last leaf's witness and c."""
        return self.witness_bytes + self.product_bytes

    @property
    def transcript_bytes(self) -> int:
        """For each repetition the plain α and β, and then each party's α, β and v."""
        plain = 2 * self.points_bytes
        return self.tau * (plain + self.depth * (plain + self.product_bytes))


SDITH_L1_GF256 = SdithSet("SDitH-L1-gf256", 256, 16, 242, 126, 87, 1, 3, 17, level=1)
SDITH_L1_GF251 = SdithSet("SDitH-L1-gf251", 251, 16, 242, 126, 87, 1, 3, 17, level=1)
SDITH_L3_GF256 = SdithSet("SDitH-L3-gf256", 256, 24, 376, 220, 114, 2, 3, 26, level=3)
SDITH_L3_GF251 = SdithSet("SDitH-L3-gf251", 251, 24, 376, 220, 114, 2, 3, 26, level=3)
SDITH_L5_GF256 = SdithSet("SDitH-L5-gf256", 256, 32, 494, 282, 156, 2, 4, 34, level=5)
SDITH_L5_GF251 = SdithSet("SDitH-L5-gf251", 251, 32, 494, 282, 156, 2, 4, 34, level=5)

LEVEL_1_SETS = (SDITH_L1_GF256, SDITH_L1_GF251)
STANDARD_SETS = (*LEVEL_1_SETS, SDITH_L3_GF256, SDITH_L3_GF251, SDITH_L5_GF256, SDITH_L5_GF251)

SdithConfig: TypeAlias = "CoreConfig[SdithSet]"
