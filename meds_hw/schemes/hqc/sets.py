"""HQC's parameter sets and the sizes that follow from them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from meds_hw.protocol import Feature, PacketField
from meds_hw.schemes.description import SchemeSet, custom_number
from meds_hw.schemes.hqc.conventions import SALT_BYTES, SEED_BYTES

if TYPE_CHECKING:
    from meds_hw.config import CoreConfig

RM_WORD_BYTES = 16
"""The Reed–Muller code turns one byte into so many."""

KEY_CANDIDATE_BYTES = 3
NOISE_CANDIDATE_BYTES = 4
"""What each sampler reads for one position."""


@dataclass(frozen=True)
class HqcSet(SchemeSet):
    package = "meds_hw.schemes.hqc"

    n: int
    """The bits of a vector, which is a polynomial over GF(2) modulo Xⁿ − 1."""
    w: int
    """The weight of the key's vectors, x and y."""
    w_r: int
    """The weight of the noise vectors, r1, r2 and e."""
    k: int
    """The bytes of a message."""
    t: int
    """How many wrong bytes the Reed–Solomon code mends."""
    copies: int
    """How often each Reed–Muller word is repeated."""

    def __post_init__(self) -> None:
        code_bits, candidates = 8 * self.code_bytes, 1 << 8 * KEY_CANDIDATE_BYTES
        for holds, reason in [
            (self.k >= 1 <= self.t, "k and t must be at least 1"),
            (self.n1 <= 255, f"k + 2t must be at most 255, not {self.n1}"),
            (
                self.copies > 0 < self.copies % 2,
                f"copies must be odd and positive, not {self.copies}",
            ),
            (self.n >= code_bits, f"n must be at least {code_bits}, the bits of a code word"),
            (self.n <= candidates, f"n must be at most {candidates}, not {self.n}"),
            (1 <= self.w < self.n, f"w must be from 1 to n − 1, not {self.w}"),
            (1 <= self.w_r < self.n, f"w_r must be from 1 to n − 1, not {self.w_r}"),
        ]:
            if not holds:
                raise ValueError(f"{self.name}: {reason}")

    @property
    def number(self) -> int:
        """A standard set's level, and for any other a checksum of its parameters."""
        for standard in STANDARD_SETS:
            if standard._parameters == self._parameters and standard.level:
                return standard.level
        return custom_number(self._parameters)

    @property
    def _parameters(self) -> tuple[int, ...]:
        return self.n, self.w, self.w_r, self.k, self.t, self.copies

    def parts(self, value: PacketField) -> Mapping[str, int]:
        return {
            PacketField.PUBLIC_KEY: {"seed_h": SEED_BYTES, "s": self.vector_bytes},
            PacketField.SECRET_KEY: {"secret key": SEED_BYTES},
            PacketField.CIPHERTEXT: {
                "u": self.vector_bytes,
                "v": self.code_bytes,
                "salt": SALT_BYTES,
            },
            PacketField.SHARED_SECRET: {"shared secret": SEED_BYTES},
        }[value]

    def seed_draws(self, operation: Feature) -> tuple[int, ...]:
        draws = {Feature.KEYGEN: (SEED_BYTES,), Feature.ENCAPSULATE: (self.k, SALT_BYTES)}
        return draws.get(operation, ())

    @property
    def n1(self) -> int:
        """The bytes of a Reed–Solomon word."""
        return self.k + 2 * self.t

    @property
    def vector_bytes(self) -> int:
        """The length of s and u. Their bits from n up are padding."""
        return -(-self.n // 8)

    @property
    def code_bytes(self) -> int:
        """The length of an encoded message, and so of v."""
        return RM_WORD_BYTES * self.copies * self.n1


HQC_1 = HqcSet("HQC-1", n=17669, w=67, w_r=76, k=16, t=15, copies=3, level=1)
HQC_3 = HqcSet("HQC-3", n=35851, w=101, w_r=114, k=24, t=16, copies=5, level=3)
HQC_5 = HqcSet("HQC-5", n=57637, w=132, w_r=150, k=32, t=29, copies=5, level=5)

STANDARD_SETS = (HQC_1, HQC_3, HQC_5)

HqcConfig: TypeAlias = "CoreConfig[HqcSet]"
