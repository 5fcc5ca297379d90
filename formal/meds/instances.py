"""The sizes at which MEDS's blocks are proved: those of its largest core."""

from dataclasses import replace

from amaranth import Cat, Const, Module, Signal

from formal.bench import Bench
from meds_hw.config import PRESETS
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.meds.datapath import Datapath
from meds_hw.gateware.select import select
from meds_hw.gateware.storage.scrub import SCRUB
from meds_hw.protocol import Feature
from meds_hw.schemes.meds.sets import ParameterSet, max_n, primes

CONFIG = replace(PRESETS["fast"], features=PRESETS["fast"].features | Feature.ENTROPY)
FIELD = Field(primes(CONFIG))
CODE_DEPTH = max(params.s for params in CONFIG.sets) * max_n(CONFIG) ** 3 // 4
CODE_LATENCY = 4
"""That of a code store of several banks."""

SHORT = ParameterSet("short", q=13, n=4, s=3, t=6, w=2)
"""Proved beside the real sets, so that covers and planted bugs are reached in short runs."""


def loose_blocks(config=CONFIG) -> Datapath:
    """The blocks as the engine builds them, without the wires between them."""
    return Datapath(Module(), config, Signal(range(len(config.sets))), SCRUB.create())


def at_or_above(ancestor, node):
    """In a tree whose root is 1, and where the children of k are 2k and 2k + 1."""
    return Cat(node[k:] == ancestor for k in range(len(node))).any()


class AnySet:
    """One of `sets`, for all time. Calling this with a function of a set gives its value."""

    def __init__(self, b: Bench, sets=CONFIG.sets) -> None:
        self.sets = sets
        self.index = b.constant(range(len(sets)), "set") if len(sets) > 1 else Const(0)
        self.settled = b.past(1, 3)
        """Low while the blocks take in their constants."""

    def __call__(self, quantity):
        return select(self.index, [quantity(params) for params in self.sets])
