"""The sizes at which MEDS's blocks are proved: those of its largest core."""

from dataclasses import replace

from amaranth import Const

from formal.bench import Bench
from meds_hw.config import PRESETS
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.select import select
from meds_hw.protocol import Feature
from meds_hw.schemes.meds.sets import max_n, primes

CONFIG = replace(PRESETS["fast"], features=PRESETS["fast"].features | Feature.ENTROPY)
FIELD = Field(primes(CONFIG))
CODE_DEPTH = max(params.s for params in CONFIG.sets) * max_n(CONFIG) ** 3 // 4


class AnySet:
    """One of `sets`, for all time. Calling this with a function of a set gives its value."""

    def __init__(self, b: Bench, sets=CONFIG.sets) -> None:
        self.sets = sets
        self.index = b.constant(range(len(sets)), "set") if len(sets) > 1 else Const(0)
        self.settled = b.past(1, 3)
        """Low while the blocks take in their constants."""

    def __call__(self, quantity):
        return select(self.index, [quantity(params) for params in self.sets])
