"""The buffer that turns the array's strips of rows into a stream."""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.linalg.product.geometry import ProductGeometry
from meds_hw.gateware.linalg.product.memory import Queue
from meds_hw.gateware.linalg.product.slots import Slots
from meds_hw.gateware.probes import expose
from meds_hw.gateware.select import select
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub


def strip_note(geometry: ProductGeometry, tag: Any) -> data.StructLayout:
    """Which rows of a strip are `wanted` (at least one), and whether it is a matrix's `last`."""
    return data.StructLayout({"wanted": geometry.rows, "last": 1, "tag": tag})


def beat_layout(geometry: ProductGeometry, tag: Any) -> data.StructLayout:
    """One pair of a product, or with `both` two. `last` marks a matrix's final beat."""
    return data.StructLayout({"pairs": geometry.result, "both": 1, "last": 1, "tag": tag})


class RowBuffer(wiring.Component):
    """Takes strips of rows block by block, and gives their wanted rows one after the other.

    `commit` reserves a strip while there is `room`; its blocks come on `i` at any later time. `o`
    runs at the rate of `i`, with beats that cross from one row of a strip to the next.

    There is a queue for each row of a strip and each place in a beat, so that the pairs of a block
    never go into the same queue, and those of a beat never come out of the same. Each holds
    `depth` pairs, of no more than `strips` strips; both are powers of two.
    """

    n: Signal
    scrub: Any
    room: Signal
    commit: Signal
    i: Any
    o: Any

    def __init__(self, geometry: ProductGeometry, tag: Any, depth: int, strips: int = 16) -> None:
        self._geometry, self._depth, self._strips = geometry, depth, strips
        note = strip_note(geometry, tag)
        self.slots = Slots(strips, note)
        self.queues = [
            [Queue(geometry.field.pair, depth) for _ in range(geometry.rows)]
            for _ in range(geometry.rows)
        ]
        block = {"valid": 1, "last": 1, "odd": 1, "note": note, "block": geometry.result}
        super().__init__(
            {
                "n": In(range(geometry.max_n + 1)),
                "scrub": In(SCRUB),
                "room": Out(1),
                "commit": In(1),
                "i": In(data.StructLayout(block)),
                "o": Out(stream.Signature(beat_layout(geometry, tag))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        geometry, i, rows = self._geometry, self.i, self._geometry.rows
        m.submodules.slots = slots = self.slots
        share_scrub(m, self.scrub, slots)
        half = delayed(m, self.n[1:])
        limit = Signal.like(slots.limit, reset_less=True)
        words = [-(-max(pairs, 1) // rows) for pairs in range(geometry.lanes + 1)]
        m.d.sync += limit.eq(select(half, [min(self._depth // w, self._strips) for w in words]))
        m.d.comb += [
            slots.limit.eq(limit),
            self.room.eq(slots.room),
            slots.commit.eq(self.commit),
            slots.fill.eq(i.valid & i.last),
            slots.note.eq(i.note),
        ]

        for row, queues in enumerate(self.queues):
            # After a first row of odd length, the second starts in the middle of a beat.
            place = i.odd ^ (row & i.note.wanted[0] & half[0]) if rows == 2 else 0
            for index, queue in enumerate(queues):
                m.submodules[f"row{row}_place{index}"] = queue
                share_scrub(m, self.scrub, queue)
                m.d.comb += [
                    queue.push.eq(i.valid & i.note.wanted[row] & (place == index)),
                    queue.data.eq(i.block[row]),
                ]

        advance = ~self.o.valid | self.o.ready
        plan = self._plan(m, half, advance)
        beat = self.o.payload
        for index in range(rows):
            sources = [queues[index] for queues in self.queues]
            for row, queue in enumerate(sources):
                m.d.comb += queue.pop.eq(advance & plan.used[index] & (plan.row[index] == row))
            with m.If(advance):
                heads = [Value.cast(queue.head) for queue in sources]
                m.d.sync += beat.pairs[index].eq(select(plan.row[index], heads))
        with m.If(advance):
            m.d.sync += [
                self.o.valid.eq(plan.used[0]),
                beat.both.eq(plan.used[1:]),
                beat.last.eq(plan.last),
                beat.tag.eq(plan.tag),
                slots.release.eq(plan.ends),
            ]
        with m.Else():
            m.d.sync += slots.release.eq(0)
        expose(self, half=half, plan=plan)
        return m

    def _plan(self, m: Module, half: Any, advance: Any) -> Any:
        """A register that says which places of the next beat are `used`, and from which `row`."""
        rows, strips = self._geometry.rows, self.slots.filled
        note = strips.payload
        fields = {"used": rows, "row": rows, "ends": 1, "last": 1, "tag": note.shape()["tag"].shape}
        plan = Signal(data.StructLayout(fields))
        column = Signal(range(self._geometry.lanes))  # of the beat's first pair
        second = Signal()  # The first of two wanted rows is done.

        def remaining(pairs: int) -> Any:
            return column == delayed(m, (half - pairs)[: len(column)])

        one_left, row_ends, ends = Signal(), Signal(), Signal()
        more = note.wanted.all() & ~second if rows == 2 else 0
        row = second | ~note.wanted[0] if rows == 2 else 0
        m.d.comb += [
            one_left.eq(remaining(1)),
            row_ends.eq(one_left | remaining(rows)),
            ends.eq(row_ends & (more == 0)),
            strips.ready.eq(advance & ends),
        ]
        with m.If(advance):
            m.d.sync += [
                plan.used[0].eq(strips.valid),
                plan.used[1:].eq(strips.valid & (~one_left | more)),
                plan.row[0].eq(row),
                plan.row[1:].eq(row | one_left),
                plan.ends.eq(strips.valid & ends),
                plan.last.eq(ends & note.last),
                plan.tag.eq(note.tag),
            ]
            with m.If(strips.valid):
                m.d.sync += column.eq(Mux(row_ends, one_left & more, column + rows))
                with m.If(row_ends):
                    m.d.sync += second.eq(more)
        expose(self, column=column, second=second)
        return plan
