"""Banks of wide words, which all multiply one word by their own scalar and add it up."""

from functools import reduce
from operator import or_
from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.layers import separate_copies
from meds_hw.gateware.linalg.banks.geometry import BankGeometry
from meds_hw.gateware.linalg.banks.stripe import Stripe
from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.scrub import SCRUB


class BankArray(wiring.Component):
    """Takes a `step` in every cycle. In it, bank i adds `scalars[i]` · x to its word at `address`.

    x is the sum of `feed`, of the latch of `bank` if the step `reuses`, and of a 1 at element `row`
    if it `marks`. A step that `overwrites` drops the words that were there. One that `latches`
    also leaves each bank's result in that bank's latch. Steps may follow each other on one address.

    `word` shows each step's x, and `picked` the element `row` of every latch. A row beyond the
    word marks nothing, and picks zeros. `geometry.py` has the latencies. Nothing ever stalls.

    Every word is zero after a scrub. A bit takes two LUTs to multiply and add, in GF(16).
    """

    step: Any
    feed: Signal
    word: Signal
    picked: Any
    scrub: Any

    def __init__(self, geometry: BankGeometry) -> None:
        self.geometry = geometry
        super().__init__(
            {
                "step": In(geometry.step),
                "feed": In(geometry.word_bits),
                "word": Out(geometry.word_bits),
                "picked": Out(geometry.scalars),
                "scrub": In(SCRUB),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, g = Module(), self.geometry
        step = Signal(g.step, reset_less=True)
        with m.If(self.scrub.active):
            m.d.sync += [step.eq(0), step.address.eq(self.scrub.address)]
            m.d.sync += [step.overwrites.eq(1), step.latches.eq(1)]
        with m.Else():
            m.d.sync += step.eq(self.step)

        stripes = [Stripe(g, index) for index in range(g.stripes)]
        copies = separate_copies(m, "step", step.as_value(), g.stripes)
        for index, (stripe, copy) in enumerate(zip(stripes, copies, strict=True)):
            m.submodules[f"stripe{index}"] = stripe
            feed = self.feed.word_select(index, len(stripe.feed))
            m.d.comb += [stripe.step.eq(copy), stripe.feed.eq(feed)]
        m.d.comb += [
            self.word.eq(Cat(stripe.word for stripe in stripes)),
            self.picked.eq(delayed(m, reduce(or_, (stripe.picked for stripe in stripes)))),
        ]
        expose(self, stripes=stripes)
        return m
