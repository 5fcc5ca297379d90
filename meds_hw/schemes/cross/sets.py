"""CROSS's parameter sets, and the sizes and tags that follow from them. Sizes are in bytes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from meds_hw.protocol import Feature, PacketField
from meds_hw.schemes.cross.bounds import ceil_log2, least_window, longest_cover, window_is_safe
from meds_hw.schemes.cross.conventions import (
    HASH_TAG,
    PROBLEMS,
    QUARTERS,
    RATE_BYTES,
    SHAKES,
    Problem,
)
from meds_hw.schemes.description import SchemeSet

if TYPE_CHECKING:
    from meds_hw.config import CoreConfig

MAX_ROUNDS = (HASH_TAG - 4) // 3
"""With more, an XOF's last tag, 3t + 3, would be that of a hash."""
MAX_LENGTH = 1024
MAX_WINDOW = 1 << 20
"""No set needs more, and these keep the checks of a mistyped one quick."""


@dataclass(frozen=True)
class CrossSet(SchemeSet):
    package = "meds_hw.schemes.cross"

    problem: Problem
    """The text "RSDP" or "RSDPG" will do."""
    security: int
    """λ: 128, 192 or 256."""
    n: int
    """The length of the code."""
    k: int
    """Its dimension. A syndrome has n − k entries."""
    m: int
    """How many exponents a secret has. For RSDP that is n."""
    t: int
    """The number of rounds."""
    w: int
    """How many of them stay hidden."""
    slots: int
    """S, the room for seeds in the path and for digests in the proof."""
    trees: bool
    """False in the fast corner, where each hidden round has a slot of its own."""
    window: int
    """E, the bytes of a round's stream that belong to its m exponents."""
    matrix_window: int = 0
    """E_W, the bytes of the public seed's stream that belong to W. RSDP has no W."""

    def __post_init__(self) -> None:
        if fault := next(self._faults(), None):
            raise ValueError(f"{self.name}: {fault}")

    def _faults(self) -> Iterator[str]:
        """Each check relies on those before it."""
        if self.problem not in PROBLEMS:
            yield f"problem must be {' or '.join(PROBLEMS)}, not {self.problem!r}"
        if self.security not in SHAKES:
            yield f"security must be 128, 192 or 256, not {self.security}"
        if not 2 <= self.n <= MAX_LENGTH:
            yield f"n must be from 2 to {MAX_LENGTH}, not {self.n}"
        if not 1 <= self.k < self.n:
            yield f"k must be from 1 to n − 1, not {self.k}"
        if self.problem == "RSDP" and (self.m != self.n or self.matrix_window):
            yield "RSDP has no matrix W, so m must be n and matrix_window must be 0"
        if self.problem == "RSDPG" and not 1 <= self.m < self.n:
            yield f"m must be from 1 to n − 1, not {self.m}"
        if not (fewest := 2 if self.trees else QUARTERS) <= self.t <= MAX_ROUNDS:
            yield f"t must be from {fewest} to {MAX_ROUNDS}, not {self.t}"
        if not 1 <= self.w < self.t:
            yield f"w must be from 1 to t − 1, not {self.w}"
        if not self.trees and self.slots != self.w:
            yield f"without trees, slots must be w, not {self.slots}"
        if self.trees and not (cover := longest_cover(self.t, self.w)) <= self.slots <= self.t:
            yield f"slots must be from {cover}, the longest cover, to t, not {self.slots}"
        for name, size, count in [
            ("window", self.window, self.m),
            ("matrix_window", self.matrix_window, self.m * (self.n - self.m)),
        ]:
            if size > MAX_WINDOW:
                yield f"{name} must be at most {MAX_WINDOW}, not {size}"
            if count and not window_is_safe(size, self.z, count, self.security):
                least = least_window(self.z, count, self.security)
                yield f"{name} must be at least {least}, not {size}, or it may run out"

    @property
    def number(self) -> int:
        return self.signature_bytes

    def parts(self, value: PacketField) -> Mapping[str, int]:
        digest = self.digest_size
        return {
            PacketField.PUBLIC_KEY: {"public seed": digest, "syndrome": self.packed_s},
            PacketField.SECRET_KEY: {"secret key": digest},
            PacketField.SIGNATURE: {
                "salt": digest,
                "commitment digest": digest,
                "response digest": digest,
                "path": self.slots * self.seed_size,
                "proof": self.slots * digest,
                "opened commitments": self.opened * digest,
                "responses": self.opened * (self.packed_y + self.packed_v),
            },
        }[value]

    def seed_draws(self, operation: Feature) -> tuple[int, ...]:
        digest = self.digest_size
        draws = {Feature.KEYGEN: (digest,), Feature.SIGN: (self.seed_size, digest)}
        return draws.get(operation, ())

    @property
    def kat_title(self) -> str:
        return "CROSS"

    @property
    def p(self) -> int:
        return PROBLEMS[self.problem].p

    @property
    def z(self) -> int:
        return PROBLEMS[self.problem].z

    @property
    def g(self) -> int:
        return PROBLEMS[self.problem].g

    @property
    def checks_v_padding(self) -> bool:
        return PROBLEMS[self.problem].checks_v_padding

    @property
    def opened(self) -> int:
        """How many rounds a signature has a response for."""
        return self.t - self.w

    @property
    def seed_size(self) -> int:
        """L, the length of the root seed and of every seed below it."""
        return self.security // 8

    @property
    def digest_size(self) -> int:
        """2L, which is also the length of the salt and of the keys' seeds."""
        return 2 * self.seed_size

    @property
    def shake(self) -> int:
        """128 or 256."""
        return SHAKES[self.security]

    @property
    def rate_bytes(self) -> int:
        return RATE_BYTES[self.shake]

    @property
    def p_bits(self) -> int:
        return ceil_log2(self.p)

    @property
    def z_bits(self) -> int:
        return ceil_log2(self.z)

    @property
    def packed_y(self) -> int:
        return -(-self.n * self.p_bits // 8)

    @property
    def packed_v(self) -> int:
        return -(-self.m * self.z_bits // 8)

    @property
    def packed_s(self) -> int:
        return -(-(self.n - self.k) * self.p_bits // 8)

    @property
    def round_tag(self) -> int:
        """That of round 0, and round i adds i. The tags below are the numbers of the nodes."""
        return 2 * self.t - 1

    @property
    def first_challenge_tag(self) -> int:
        return 3 * self.t - 1

    @property
    def second_challenge_tag(self) -> int:
        return 3 * self.t

    @property
    def key_tag(self) -> int:
        """From the secret key to the seed of e and the public seed."""
        return 3 * self.t + 1

    @property
    def code_tag(self) -> int:
        """From the public seed to W and V."""
        return 3 * self.t + 2

    @property
    def secret_tag(self) -> int:
        """From the seed of e to e."""
        return 3 * self.t + 3


def _corners(
    problem: str,
    security: int,
    code: tuple[int, int, int],
    windows: tuple[int, int],
    *rounds: tuple[int, int, int],
) -> list[CrossSet]:
    """The three sets with one (n, k, m) and (E, E_W), from the (t, w, S) of each."""
    level = {128: 1, 192: 3, 256: 5}[security]
    return [
        CrossSet(
            f"CROSS-{problem}-{security}-{corner}",
            *(Problem(problem), security, *code, *each, corner != "fast", *windows),
            level=level,
        )
        for corner, each in zip(("fast", "balanced", "small"), rounds, strict=True)
    ]


CROSS_RSDP_128_FAST, CROSS_RSDP_128_BALANCED, CROSS_RSDP_128_SMALL = _RSDP_128 = _corners(
    "RSDP", 128, (127, 76, 127), (90, 0), (157, 82, 82), (256, 215, 108), (520, 488, 129)
)
CROSS_RSDP_192_FAST, CROSS_RSDP_192_BALANCED, CROSS_RSDP_192_SMALL = _RSDP_192 = _corners(
    "RSDP", 192, (187, 111, 187), (134, 0), (239, 125, 125), (384, 321, 165), (580, 527, 184)
)
CROSS_RSDP_256_FAST, CROSS_RSDP_256_BALANCED, CROSS_RSDP_256_SMALL = _RSDP_256 = _corners(
    "RSDP", 256, (251, 150, 251), (179, 0), (321, 167, 167), (512, 427, 220), (832, 762, 251)
)
CROSS_RSDPG_128_FAST, CROSS_RSDPG_128_BALANCED, CROSS_RSDPG_128_SMALL = _RSDPG_128 = _corners(
    "RSDPG", 128, (55, 36, 25), (43, 710), (147, 76, 76), (256, 220, 101), (512, 484, 117)
)
CROSS_RSDPG_192_FAST, CROSS_RSDPG_192_BALANCED, CROSS_RSDPG_192_SMALL = _RSDPG_192 = _corners(
    "RSDPG", 192, (79, 48, 40), (68, 1457), (224, 119, 119), (268, 196, 138), (512, 463, 165)
)
CROSS_RSDPG_256_FAST, CROSS_RSDPG_256_BALANCED, CROSS_RSDPG_256_SMALL = _RSDPG_256 = _corners(
    "RSDPG", 256, (106, 69, 48), (85, 2575), (300, 153, 153), (356, 258, 185), (642, 575, 220)
)

STANDARD_SETS = (*_RSDP_128, *_RSDP_192, *_RSDP_256, *_RSDPG_128, *_RSDPG_192, *_RSDPG_256)
LEVEL_1_SETS = (*_RSDP_128, *_RSDPG_128)

CrossConfig: TypeAlias = "CoreConfig[CrossSet]"
