"""MAYO's parameter sets and the sizes that follow from them. Sizes are in bytes."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from itertools import count
from typing import TYPE_CHECKING, Any, TypeAlias

from meds_hw.protocol import Feature, PacketField
from meds_hw.schemes.description import SchemeSet, custom_number
from meds_hw.schemes.mayo.labels import ROUND_3_LABELS

if TYPE_CHECKING:
    from meds_hw.config import CoreConfig

FIELD_MODULUS = 0b1_0011
"""x⁴ + x + 1, which makes GF(16)."""
ELEMENT_BITS = 4

PUBLIC_SEED_BYTES = 16
TAIL_ELEMENTS = 4
MAX_ATTEMPTS = 256
"""One byte counts the attempts at a signature."""

MAX_K = 64
"""Keeps the triangle of labels small enough to make and to check at once."""

Triangle: TypeAlias = tuple[tuple[int, ...], ...]


def packed_bytes(elements: int) -> int:
    return -(-elements // 2)


def round_2_labels(k: int) -> Triangle:
    """They count up through the triangle's columns, each from its bottom to its top."""
    numbers = count()
    labels = {(i, j): next(numbers) for j in range(k) for i in reversed(range(j, k))}
    return tuple(tuple(labels[i, j] for j in range(i + 1)) for i in range(k))


@dataclass(frozen=True)
class MayoSet(SchemeSet):
    package = "meds_hw.schemes.mayo"

    n: int
    """The number of variables."""
    m: int
    """The number of equations. An *m-vector* has one element for each."""
    o: int
    """How many of the variables are oil."""
    k: int
    """The number of vectors in a signature."""
    salt_bytes: int
    """The length of the salt, of the secret key and of a signature's raw seed."""
    digest_bytes: int
    tail: tuple[int, ...]
    """z^m, as its coefficients of 1, z, z² and z³. An m-vector is a polynomial in z."""
    labels: Triangle = ()
    """Row i is ℓ(i, 0) … ℓ(i, i). If left out, they are in round 2's order."""
    linear: bool = True
    """Whether the equation has the linear term Λ, which round 3 brought."""

    def __post_init__(self) -> None:
        self._require(
            (1 <= self.o < self.n, f"o must be from 1 to n − 1, not {self.o}"),
            (1 <= self.k <= MAX_K, f"k must be from 1 to {MAX_K}, not {self.k}"),
            (self.m % 2 == 0, f"m must be even, not {self.m}"),
            (self.m >= TAIL_ELEMENTS, f"m must be at least {TAIL_ELEMENTS}, not {self.m}"),
            (self.k * self.o >= self.m, "k·o must be at least m, or no attempt to sign succeeds"),
            (self.k * self.n % 2 == 0, "k·n must be even, so that a signature has no padding"),
            (self.salt_bytes > 0 < self.digest_bytes, "salts and digests cannot be empty"),
        )
        labels = tuple(map(tuple, self.labels)) or round_2_labels(self.k)
        vars(self).update(tail=tuple(self.tail), labels=labels)
        in_field = all(0 <= element < 1 << ELEMENT_BITS for element in self.tail)
        self._require(
            (
                len(self.tail) == TAIL_ELEMENTS and in_field and self.tail[0] != 0,
                f"tail must be {TAIL_ELEMENTS} numbers from 0 to 15, of which the first is not 0",
            ),
            (
                [len(row) for row in labels] == list(range(1, self.k + 1)),
                f"labels must be k rows, of lengths 1 to {self.k}",
            ),
            (
                sorted(label for row in labels for label in row) == list(range(self.label_count)),
                f"labels must have each number from 0 to {self.label_count - 1} once",
            ),
        )

    def _require(self, *conditions: tuple[bool, str]) -> None:
        for holds, reason in conditions:
            if not holds:
                raise ValueError(f"{self.name}: {reason}")

    @property
    def number(self) -> int:
        """The digit in a standard set's name, and for any other a checksum of its parameters."""
        for standard in STANDARD_SETS:
            if standard._parameters == self._parameters:
                return int(standard.name[-1])
        return custom_number(self._parameters)

    @property
    def _parameters(self) -> list[Any]:
        return [getattr(self, each.name) for each in fields(self)[len(fields(SchemeSet)) :]]

    def parts(self, value: PacketField) -> Mapping[str, int]:
        return {
            PacketField.PUBLIC_KEY: {
                "public seed": PUBLIC_SEED_BYTES,
                "P3": self.p3_entries * self.vector_bytes,
            },
            PacketField.SECRET_KEY: {"secret key": self.salt_bytes},
            PacketField.SIGNATURE: {
                "vectors": packed_bytes(self.k * self.n),
                "salt": self.salt_bytes,
            },
        }[value]

    def seed_draws(self, operation: Feature) -> tuple[int, ...]:
        return (self.salt_bytes,) if operation in Feature.KEYGEN | Feature.SIGN else ()

    @property
    def v(self) -> int:
        """How many of the variables are vinegar."""
        return self.n - self.o

    @property
    def vector_bytes(self) -> int:
        """The length of an m-vector."""
        return packed_bytes(self.m)

    @property
    def p3_entries(self) -> int:
        return self.o * (self.o + 1) // 2

    @property
    def label_count(self) -> int:
        return self.k * (self.k + 1) // 2

    def label(self, i: int, j: int) -> int:
        """ℓ(i, j) = ℓ(j, i): the power of z that weighs this pair of a signature's vectors."""
        return self.labels[max(i, j)][min(i, j)]


MAYO_1 = MayoSet("MAYO-1", 88, 80, 8, 10, 24, 32, (2, 0, 4, 2), ROUND_3_LABELS[10], level=1)
MAYO_2 = MayoSet("MAYO-2", 86, 64, 13, 5, 24, 32, (8, 0, 2, 8), ROUND_3_LABELS[5], level=1)
MAYO_3 = MayoSet("MAYO-3", 118, 108, 10, 11, 32, 48, (8, 0, 1, 7), ROUND_3_LABELS[11], level=3)
MAYO_5 = MayoSet("MAYO-5", 154, 142, 12, 12, 40, 64, (4, 0, 8, 1), ROUND_3_LABELS[12], level=5)

STANDARD_SETS = (MAYO_1, MAYO_2, MAYO_3, MAYO_5)

MayoConfig: TypeAlias = "CoreConfig[MayoSet]"
