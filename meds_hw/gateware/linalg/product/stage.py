"""A pipeline stage that multiplies matrices from the right, and its loader."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, enum, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.counters import Counter
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.linalg.product.array import ProductArray
from meds_hw.gateware.linalg.product.geometry import ProductGeometry
from meds_hw.gateware.linalg.product.rows import RowBuffer, beat_layout, strip_note
from meds_hw.gateware.linalg.product.slots import Slots
from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub

RING_SLOTS = 4


class Rows(enum.Enum, shape=2):
    """The rows of a product that are wanted."""

    ALL = 0
    BUT_FIRST = 1
    FIRST = 2
    LAST = 3


def matrix_note(tag: Any) -> data.StructLayout:
    """What to do with one X. `release` uses up Y; `last` and `tag` mark the result's beats."""
    return data.StructLayout({"rows": Rows, "release": 1, "last": 1, "tag": tag})


def ring_signature(geometry: ProductGeometry, tag: Any) -> wiring.Signature:
    """How a producer fills the ring of a `RightProduct`: see `Slots` for `room` and `commit`.

    `write` stores the `enabled` rows of `block`, which is block `column` of the strip of rows
    `strip`. `fill` and `note` come with the last write of a matrix.
    """
    write = {
        "enabled": geometry.rows,
        "strip": range(geometry.max_n // geometry.rows),
        "column": range(geometry.lanes),
        "block": geometry.result,
        "fill": 1,
        "note": matrix_note(tag),
    }
    return wiring.Signature(
        {"room": In(1), "commit": Out(1), "write": Out(data.StructLayout(write))}
    )


class RightProduct(wiring.Component):
    """Gives the wanted rows of X·Y for each X in a ring of four, in the order of rows.

    `matrix` takes Y, as for a `ProductArray`. `o` may stall at will, and otherwise carries
    `parallelism` entries per clock. Only strips with a wanted row take time.
    """

    n: Signal
    prime: Signal
    scrub: Any
    busy: Signal
    matrix: Any
    ring: Any
    o: Any

    def __init__(self, geometry: ProductGeometry, tag: Any) -> None:
        self._geometry = geometry
        strips = range(geometry.max_n // geometry.rows)
        place = data.StructLayout({"strip": strips, "slot": range(RING_SLOTS)})
        depth = 1 << ((geometry.lanes - 1).bit_length() + place.size)
        self.banks = [Ram(geometry.field.pair, depth, block=True) for _ in range(geometry.rows)]
        self.slots = Slots(RING_SLOTS, matrix_note(tag))
        strip_tag = data.StructLayout({"place": place, "note": strip_note(geometry, tag)})
        self.array = ProductArray(geometry, strip_tag, self.banks[0].latency)
        # A strip's room is taken from before it starts until it has been written, and then read.
        taken = self.array.latency + 3 * geometry.lanes + 6
        self.rows = RowBuffer(geometry, tag, depth=1 << (taken // geometry.rows).bit_length())
        super().__init__(
            {
                "n": In(range(geometry.max_n + 1)),
                "prime": In(geometry.field.index),
                "scrub": In(SCRUB),
                "busy": Out(1),
                "matrix": In(stream.Signature(geometry.field.pair)),
                "ring": In(ring_signature(geometry, tag)),
                "o": Out(stream.Signature(beat_layout(geometry, tag))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.slots = slots = self.slots
        m.submodules.array = array = self.array
        m.submodules.rows = rows = self.rows
        share_scrub(m, self.scrub, slots, array, rows, *self.banks)
        wiring.connect(m, wiring.flipped(self.matrix), array.matrix)
        wiring.connect(m, rows.o, wiring.flipped(self.o))

        write = self.ring.write
        for row, bank in enumerate(self.banks):
            m.submodules[f"ring{row}"] = bank
            m.d.comb += [
                bank.write.en.eq(write.enabled[row]),
                bank.write.addr.eq(Cat(write.column, write.strip, slots.write_slot)),
                bank.write.data.eq(write.block[row]),
                bank.read.addr.eq(Cat(array.fetch.index, array.fetch.tag.place)),
                array.operand[row].eq(bank.read.data),
            ]
        m.d.comb += [
            self.ring.room.eq(slots.room),
            slots.commit.eq(self.ring.commit),
            slots.fill.eq(write.fill),
            slots.note.eq(write.note),
            array.n.eq(self.n),
            array.prime.eq(self.prime),
            self.busy.eq(array.busy),
            rows.n.eq(self.n),
            rows.i.valid.eq(array.o.valid),
            rows.i.last.eq(array.o.last),
            rows.i.odd.eq(array.o.index[0]),
            rows.i.note.eq(array.o.tag.note),
            rows.i.block.eq(array.o.block),
        ]
        self._walk(m)
        return m

    def _walk(self, m: Module) -> None:
        """Offer the array each strip with a wanted row."""
        geometry, slots, offer = self._geometry, self.slots, self.array.strip
        note, tag = slots.filled.payload, offer.payload.tag
        strip = Signal.like(tag.place.strip)
        active, last, wanted = Signal(), Signal(), Signal(geometry.rows)
        strips = self.n[geometry.rows - 1 :]
        final, before_final = (delayed(m, (strips - back)[: len(strip)]) for back in (1, 2))
        started = offer.valid & offer.ready
        m.d.comb += [
            offer.valid.eq(active & self.rows.room),
            offer.payload.release.eq(last & note.release),
            tag.place.strip.eq(strip),
            tag.place.slot.eq(slots.read_slot),
            tag.note.wanted.eq(wanted),
            tag.note.last.eq(last & note.last),
            tag.note.tag.eq(note.tag),
            self.rows.commit.eq(started),
            slots.filled.ready.eq(started & last),
            # The last strip is fetched a block per clock, and no producer can catch up with that.
            slots.release.eq(started & last),
        ]

        with m.If(~active):
            skips = (note.rows == Rows.BUT_FIRST) | (note.rows == Rows.LAST)
            m.d.sync += [
                active.eq(slots.filled.valid),
                strip.eq(Mux(note.rows == Rows.LAST, final, skips if geometry.rows == 1 else 0)),
                last.eq((note.rows == Rows.FIRST) | (note.rows == Rows.LAST)),
                wanted.eq(Cat(~skips, note.rows != Rows.FIRST) if geometry.rows == 2 else 1),
            ]
        with m.Elif(started):
            m.d.sync += [
                active.eq(~last),
                strip.eq(strip + 1),
                last.eq(strip == before_final),
                wanted.eq(-1),
            ]
        expose(self, active=active, last=last)


class RingLoader(wiring.Component):
    """Writes matrices from `i` into the `ring` of a `RightProduct`, a pair per clock.

    For each `note` it takes n rows, or one if only the first is wanted.
    """

    n: Signal
    note: Any
    i: Any
    ring: Any

    def __init__(self, geometry: ProductGeometry, tag: Any) -> None:
        self._geometry = geometry
        super().__init__(
            {
                "n": In(range(geometry.max_n + 1)),
                "note": In(stream.Signature(matrix_note(tag))),
                "i": In(stream.Signature(geometry.field.pair)),
                "ring": Out(ring_signature(geometry, tag)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        geometry, write = self._geometry, self.ring.write
        active = Signal()
        m.d.comb += [self.note.ready.eq(~active), self.i.ready.eq(active & self.ring.room)]
        with m.If(~active):
            m.d.sync += [active.eq(self.note.valid), write.note.eq(self.note.payload)]

        taken = self.i.valid & self.i.ready
        last_index = geometry.last_index(m, self.n)
        one_row = write.note.rows == Rows.FIRST
        column = Counter(m, taken, last_index[1:], name="column")
        row = Counter(m, column.carry & ~one_row, last_index, name="row")
        m.d.comb += self.ring.commit.eq(column.carry & (one_row | row.last))
        with m.If(self.ring.commit):
            m.d.sync += active.eq(0)

        m.d.sync += [
            write.enabled.eq(taken << row.value[: geometry.rows - 1]),
            write.strip.eq(row.value[geometry.rows - 1 :]),
            write.column.eq(column.value),
            write.block.eq(self.i.payload.as_value().replicate(geometry.rows)),
            write.fill.eq(self.ring.commit),
        ]
        expose(self, active=active, row=row, column=column)
        return m
