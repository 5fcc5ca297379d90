"""The bookkeeping of a buffer between a producer that cannot stall and a consumer."""

from typing import Any

from amaranth import Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.fifo import Fifo
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub


class Slots(wiring.Component):
    """Keeps track of `count` slots, a power of two, which are filled and read in turn.

    While `room` is high, the producer may start work for the next slot. It raises `commit` when it
    has started the last of that work, and `fill`, with a `note` on the contents, when it writes the
    last result to `write_slot`. The note is then offered on `filled`, and its transfer moves
    `read_slot` on. `release` returns the oldest slot to the producer.

    No more than `limit` slots are used at once, which is `count` unless it is driven.
    """

    scrub: Any
    limit: Signal
    room: Signal
    commit: Signal
    write_slot: Signal
    fill: Signal
    note: Any
    filled: Any
    read_slot: Signal
    release: Signal

    def __init__(self, count: int, note: Any) -> None:
        self.notes = Fifo(note, max(count, 2))
        self.used = Signal(range(count + 1))
        super().__init__(
            {
                "scrub": In(SCRUB),
                "limit": In(range(count + 1), init=count),
                "room": Out(1, init=1),
                "commit": In(1),
                "write_slot": Out(range(count)),
                "fill": In(1),
                "note": In(note),
                "filled": Out(stream.Signature(note)),
                "read_slot": Out(range(count)),
                "release": In(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.notes = notes = self.notes
        share_scrub(m, self.scrub, notes)
        wiring.connect(m, notes.o, wiring.flipped(self.filled))
        m.d.comb += [notes.i.valid.eq(self.fill), Value.cast(notes.i.payload).eq(self.note)]
        with m.If(self.fill):
            m.d.sync += self.write_slot.eq(self.write_slot + 1)
        with m.If(self.filled.valid & self.filled.ready):
            m.d.sync += self.read_slot.eq(self.read_slot + 1)

        released = Signal()
        m.d.sync += released.eq(self.release)
        with m.If(self.commit & ~released):
            m.d.sync += [self.used.eq(self.used + 1), self.room.eq(self.used + 1 != self.limit)]
        with m.If(released & ~self.commit):
            m.d.sync += [self.used.eq(self.used - 1), self.room.eq(1)]
        expose(self, released=released)
        return m
