"""What takes the place of a draw that a noise vector already has.

The scheme goes through the draws p_i from the last to the first, and replaces one that it has seen
by its index i. That gives the same set as a Fisher–Yates shuffle of the array a = 0 … n − 1 that
goes from the first to the last, giving a[p_i] and then setting a[p_i] = a[i]. This way round, each
position can leave as soon as its draw is known.

a[p] is p itself unless p has been drawn before, so only the entries that were set need a place.
The place of a[p] is p if p is below the weight, and otherwise the index of p's first draw, whose
own entry is no longer needed. Every value that is set is below the weight.
"""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub


class Shuffle(wiring.Component):
    """For each repeat on `i`, `replacement` is the position to give, `latency` cycles later.

    `i` is always ready, and takes `History`'s verdicts on all the draws of each noise vector, at
    most one in two cycles. `last_index` is the weight less one.
    """

    latency = 2

    last_index: Signal
    i: Any
    replacement: Signal
    scrub: Any

    def __init__(self, verdict: data.StructLayout, max_weight: int) -> None:
        self._max_weight = max_weight
        super().__init__(
            {
                "last_index": In(range(max_weight)),
                "i": In(stream.Signature(verdict)),
                "replacement": Out(range(max_weight)),
                "scrub": In(SCRUB),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        # `pending` marks an entry a[p] that was set before step p.
        entry = data.StructLayout({"value": range(self._max_weight), "pending": 1})
        m.submodules.table = table = Ram(entry, self._max_weight, block=False)
        share_scrub(m, self.scrub, table)
        draw, found, width = self.i.payload, table.read.data, len(self.replacement)

        swapping, closing = Signal(), Signal()
        m.d.sync += [swapping.eq(self.i.valid), closing.eq(swapping)]
        small = delayed(m, (draw.value[width:] == 0) & (draw.value[:width] <= self.last_index))
        first_draw = delayed(m, (draw.index - draw.distance)[:width])
        place = Mux(small, delayed(m, draw.value[:width]), first_draw)
        index = delayed(m, draw.index[:width])
        own = Mux(found.pending, found.value, index)

        # The first cycle reads a[i], and the second swaps it into the place of a[p]. The third
        # takes the mark off entry i, which leaves none for the next vector.
        m.d.comb += [
            self.i.ready.eq(1),
            table.read.addr.eq(Mux(swapping, place, draw.index)),
            table.write.en.eq(swapping | closing),
            table.write.addr.eq(Mux(swapping, place, delayed(m, index))),
            table.write.data.value.eq(Mux(swapping, own, delayed(m, own))),
            table.write.data.pending.eq(swapping & small),
            self.replacement.eq(found.value),
        ]
        expose(self, table=table, swapping=swapping, closing=closing)
        return m
