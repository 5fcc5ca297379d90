"""What measurements are compared with: the floor, this project's targets, and published figures.

Nothing here is measured by this project. The published figures are quoted from Deshpande et al.,
"Unified MEDS Accelerator". Its areas come from Vivado, for an xc7a200t-3, and its cycles leave
out the (de)serialisation of keys and signatures, which ours include.
"""

from typing import NamedTuple

from meds_hw.figures import MESSAGE_BYTES, WIPE_TARGET, Area, Figures, PublishedDesign
from meds_hw.schemes.meds.sets import MEDS_13220, STANDARD_SETS, ParameterSet

BLOCK_BYTES = 136
BLOCK_CYCLES = 24
"""SHAKE256 absorbs a block per permutation, at one Keccak round per clock."""


def floor_cycles(params: ParameterSet, message_bytes: int = MESSAGE_BYTES) -> int:
    """All commitments and the message go through one SHAKE256, so nothing signs faster."""
    return BLOCK_CYCLES * -(-(params.t * params.commitment_bytes + message_bytes) // BLOCK_BYTES)


def _kilocycles(*figures: int) -> dict[ParameterSet, int]:
    """Figures in the order of `STANDARD_SETS`, as far as they go."""
    return {params: 1000 * each for params, each in zip(STANDARD_SETS, figures, strict=False)}


_BALANCED = _kilocycles(1865, 311, 3926, 1033, 2918, 1800)
_COMPACT = _kilocycles(1865, 311)

CYCLE_TARGETS = {
    "fast": {
        "keygen": _kilocycles(30, 30, 80, 80, 220, 220),
        "sign": _kilocycles(1010, 168, 2043, 560, 1581, 922),
        "verify": _kilocycles(1010, 168, 1984, 525, 1523, 900),
        "precomputed": {MEDS_13220: 20_000},
    },
    "balanced": {"sign": _BALANCED, "verify": _BALANCED},
    "compact": {"sign": _COMPACT, "verify": _COMPACT},
}
"""By preset, operation and set: the most cycles, as a mean over ten seeds or more."""

PRECOMPUTED_SHARE_TARGETS = {"fast": 1 / 5}
"""The most that answering from a precomputation takes, as a share of a whole signature."""

MESSAGE_BLOCK_TARGETS = {"fast": 26.4, "balanced": 26.4}
"""The most cycles for each block of a long message: a tenth above the hash's own."""


def target(core: str, params: ParameterSet, operation: str, sign_cycles: float) -> float | None:
    """The most cycles that an operation of `host.bench` may take on a preset, if it is limited."""
    limits: list[float | None] = [CYCLE_TARGETS[core].get(operation, {}).get(params)]
    if operation == "precomputed" and core in PRECOMPUTED_SHARE_TARGETS:
        limits.append(int(PRECOMPUTED_SHARE_TARGETS[core] * sign_cycles))
    limits.append({"message": MESSAGE_BLOCK_TARGETS.get(core), "wipe": WIPE_TARGET}.get(operation))
    return min((limit for limit in limits if limit is not None), default=None)


AREA_TARGETS = {
    "fast": Area(36_000, 240, 120),
    "balanced": Area(26_000, 130, 100),
    "compact": Area(17_000, 66, 35),
}

PUBLISHED_CYCLES = {
    "sign": _kilocycles(3375, 591, 6129, 1805, 5489, 3862),
    "verify": _kilocycles(3331, 555, 5954, 1575, 4570, 2700),
}
"""By operation and set: the paper's fastest build for that one set. It has no key generation."""

PUBLISHED_MHZ = dict(zip(STANDARD_SETS, (115, 132, 129, 129, 127, 131), strict=True))
"""The clocks of those builds."""


PUBLISHED_DESIGNS = {
    "unified, high performance": PublishedDesign(
        Area(72_888, 273, 386.5), _kilocycles(3375, 591, 10206, 2709, 11096, 6789)
    ),
    "unified, balanced": PublishedDesign(Area(44_818, 163, 344.5), {}),
    "MEDS-13220, high performance": PublishedDesign(Area(44_080, 259, 151), {MEDS_13220: 591_000}),
    "MEDS-13220, balanced": PublishedDesign(Area(21_680, 66, 70), {MEDS_13220: 1_334_000}),
}


class PublishedBlock(NamedTuple):
    lut: int
    dsp: int
    cycles: tuple[int, ...]
    """One figure, or one each for n = 14, 22 and 30."""
    mhz: int


PUBLISHED_BLOCKS = {
    "add": PublishedBlock(33, 0, (1,), 201),
    "multiply": PublishedBlock(46, 1, (4,), 343),
    "SHAKE256": PublishedBlock(4468, 0, (24,), 226),
    "n×n matrix product, 8 lanes": PublishedBlock(753, 8, (400, 1460, 3608), 196),
    "n×n² systemizer, 8×8 array": PublishedBlock(8333, 72, (794, 4069, 13490), 169),
    "π, 8 × 4 lanes": PublishedBlock(4732, 32, (6796, 24364, 59596), 217),
}
"""With both primes."""

FIGURES = Figures(
    floor_cycles=lambda params, operation: (
        floor_cycles(params) if operation in ("sign", "verify") else None
    ),
    cycle_targets=CYCLE_TARGETS,
    area_targets=AREA_TARGETS,
    published_cycles=PUBLISHED_CYCLES,
    published_mhz=PUBLISHED_MHZ,
    published_designs=PUBLISHED_DESIGNS,
)
