"""The sparse factor."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.poly.cyclic.geometry import MAX_PADDING, CyclicGeometry
from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub


class PositionTable(wiring.Component):
    """Deals the positions from `i` to the lanes, in a row for each pass.

    `last_row` follows `i` by a cycle, and the table by two. A cycle after `row`, `raised` has each
    lane's position plus `MAX_PADDING`, and `used` says which lanes have one. The others see the
    last position again.
    """

    i: Any
    last_row: Signal
    row: Signal
    raised: Any
    used: Signal
    scrub: Any

    def __init__(self, geometry: CyclicGeometry) -> None:
        self._geometry = geometry
        super().__init__(
            {
                "i": In(stream.Signature(geometry.position, always_ready=True)),
                "last_row": Out(range(geometry.max_passes)),
                "row": In(range(geometry.max_passes)),
                "raised": Out(geometry.raised_position).array(geometry.lanes),
                "used": Out(geometry.lanes),
                "scrub": In(SCRUB),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, g, i = Module(), self._geometry, self.i
        filled = Signal(g.lanes)  # a bit for each lane with a position in the last row
        writing, raised = Signal(), Signal(g.raised_position)
        m.d.sync += [writing.eq(i.valid), raised.eq(i.payload.value + MAX_PADDING)]
        with m.If(i.valid):
            with m.If(i.payload.first):
                m.d.sync += [filled.eq(1), self.last_row.eq(0)]
            with m.Elif(filled[-1]):
                m.d.sync += [filled.eq(1), self.last_row.eq(self.last_row + 1)]
            with m.Else():
                m.d.sync += filled.eq(Cat(1, filled))
        m.d.sync += self.used.eq(filled | (self.row != self.last_row).replicate(g.lanes))

        rows = max(g.max_passes, 2)
        columns = [Ram(g.raised_position, rows, block=False) for _ in range(g.lanes)]
        share_scrub(m, self.scrub, *columns)
        for lane, column in enumerate(columns):
            m.submodules[f"column{lane}"] = column
            m.d.comb += [
                column.write.en.eq(writing & ~filled[lane + 1 :][:1].any()),
                column.write.addr.eq(self.last_row),
                column.write.data.eq(raised),
                column.read.addr.eq(self.row),
                self.raised[lane].eq(column.read.data),
            ]
        expose(self, filled=filled)
        return m
