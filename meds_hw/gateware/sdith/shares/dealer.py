"""Hands the leaves' seeds to the lanes in turn."""

from collections.abc import Sequence
from typing import Any

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.counters import Counter
from meds_hw.gateware.program.constants import Constants
from meds_hw.protocol import words
from meds_hw.schemes.sdith.sets import SdithSet


class Dealer(wiring.Component):
    """After `start`, for each leaf: `offers` a job to its lane, and then `feeds` that lane a seed.

    `offers`, `accepts` and `feeds` have a bit for each lane. A word of the seed passes in each
    cycle in which one `comes` while `taking`, and `last` marks the seed's last.
    """

    select: Signal
    start: Signal
    offers: Signal
    accepts: Signal
    feeds: Signal
    comes: Signal
    taking: Signal
    last: Signal

    def __init__(self, sets: Sequence[SdithSet], lanes: int) -> None:
        self._sets = sets
        super().__init__(
            {
                "select": In(range(len(sets))),
                "start": In(1),
                "offers": Out(lanes),
                "accepts": In(lanes),
                "feeds": Out(lanes),
                "comes": In(1),
                "taking": Out(1),
                "last": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        constants = Constants(m, self._sets, self.select)
        last_word = constants(lambda params: words(params.seed_size) - 1)
        word = Counter(m, self.taking & self.comes, last_word, name="word")
        leaf = Counter(m, word.carry, constants(lambda params: params.leaves - 1), name="leaf")
        m.d.comb += [self.taking.eq(self.feeds.any()), self.last.eq(word.last)]
        with m.If(self.start):
            m.d.sync += self.offers.eq(1)
        with m.If((self.offers & self.accepts).any()):
            m.d.sync += [self.offers.eq(0), self.feeds.eq(self.offers)]
        with m.If(word.carry):
            m.d.sync += self.feeds.eq(0)
            with m.If(~leaf.last):
                m.d.sync += self.offers.eq(self.feeds.rotate_left(1))
        return m
