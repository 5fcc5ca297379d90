"""The choice of a pivot among the rows that have none yet."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.linalg.banks.geometry import BankGeometry
from meds_hw.gateware.probes import expose
from meds_hw.gateware.select import select


def pivot_layout(geometry: BankGeometry) -> data.StructLayout:
    """A pivot is at element `place` of a column's first or second word, if one was `found`."""
    return data.StructLayout({"place": range(geometry.elements), "half": 1, "found": 1})


class PivotFinder(wiring.Component):
    """Finds the first element of a column that is not zero and whose row has no pivot yet.

    A column comes on `word`, with `looks` high, as one word or as two, which `half` tells apart.
    `pivot` is right from `latency` cycles after the last, until the next column's. `restart` begins
    a system of `heights[select]` rows: the elements beyond them are never chosen.
    """

    select: Signal
    restart: Signal
    looks: Signal
    half: Signal
    word: Signal
    pivot: Any
    latency = 3

    def __init__(self, geometry: BankGeometry, heights: Sequence[int]) -> None:
        self._geometry, self._heights = geometry, heights
        super().__init__(
            {
                "select": In(range(len(heights))),
                "restart": In(1),
                "looks": In(1),
                "half": In(1),
                "word": In(geometry.word_bits),
                "pivot": Out(pivot_layout(geometry)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, g, pivot = Module(), self._geometry, self.pivot
        halves = g.words(max(self._heights))
        free = Signal(halves * g.elements)
        taken = Cat(
            pivot.found & (pivot.half == half) & (pivot.place == place)
            for half in range(halves)
            for place in range(g.elements)
        )
        m.d.sync += free.eq(free & ~taken)

        nonzero = Cat(self.word.word_select(k, g.field.width).any() for k in range(g.elements))
        offered = select(self.half, [free.word_select(k, g.elements) for k in range(halves)])
        candidates = delayed(m, nonzero & offered)
        stripes = [candidates.word_select(k, g.stripe) for k in range(g.stripes)]
        hits = delayed(m, Cat(stripe.any() for stripe in stripes))
        places = [delayed(m, _first(stripe)) for stripe in stripes]

        looks, half = delayed(m, self.looks, 2), delayed(m, self.half, 2)
        with m.If(looks & ~(half & pivot.found)):
            m.d.sync += [pivot.found.eq(hits.any()), pivot.half.eq(half)]
            m.d.sync += pivot.place.eq(Cat(select(_first(hits), places), _first(hits)))
        with m.If(self.restart):
            m.d.sync += free.eq(select(self.select, [(1 << rows) - 1 for rows in self._heights]))
            m.d.sync += pivot.eq(0)
        expose(self, free=free)
        return m


def _first(bits: Value) -> Value:
    """The index of the lowest bit that is set, if there is one."""
    if len(bits) == 1:
        return Cat()
    split = 1 << (len(bits) - 1).bit_length() - 1
    low, high = bits[:split], bits[split:]
    return Cat(Mux(low.any(), _first(low), _first(high)), ~low.any())
