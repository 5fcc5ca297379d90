"""A short queue that can be scrubbed."""

from typing import Any

from amaranth import Module, Mux, Shape, Signal, Value
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.scrub import SCRUB


class Fifo(wiring.Component):
    """Queues `depth` payloads, a power of two, in LUT RAM, and one more in its output register.

    A payload is on offer two cycles after it went in, and one passes per clock. `i.ready`,
    `o.valid` and `o.payload` come straight from registers, so the queue cuts timing paths.

    A source that cannot stall starts a payload only while `room` is high, and has it here at most
    `lag` cycles later. A scrub fills the queue with `i.payload`, which must then be constant.
    """

    i: Any
    o: Any
    room: Signal
    empty: Signal
    scrub: Any

    def __init__(self, shape: Any, depth: int = 4, lag: int = 0) -> None:
        if depth < lag + 2 or depth & (depth - 1):
            raise ValueError(f"the depth must be a power of two from {lag + 2} up, not {depth}")
        self._width, self._depth, self._lag = Shape.cast(shape).width, depth, lag
        port = stream.Signature(shape)
        super().__init__(
            {"i": In(port), "o": Out(port), "room": Out(1), "empty": Out(1), "scrub": In(SCRUB)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.slots = slots = memory.Memory(shape=self._width, depth=self._depth, init=[])
        write, read = slots.write_port(), slots.read_port(domain="comb")
        head, tail = Signal(range(self._depth)), Signal(range(self._depth))
        level = Signal(self._depth)  # in unary: bit k is set if more than k slots are in use
        expose(self, slots=slots, head=head, tail=tail, level=level)

        push = self.i.valid & self.i.ready
        pop = level[0] & (~self.o.valid | self.o.ready)
        # The free slot is written in every cycle, and only a push moves on from it.
        m.d.comb += [
            self.i.ready.eq(~level[-1]),
            self.room.eq(~level[-1 - self._lag]),
            self.empty.eq(~level[0] & ~self.o.valid),
            write.en.eq(self.i.ready),
            write.addr.eq(Mux(self.scrub.active, self.scrub.address, tail)),
            write.data.eq(self.i.payload),
            read.addr.eq(head),
        ]
        with m.If(push):
            m.d.sync += tail.eq(tail + 1)
        with m.If(pop):
            m.d.sync += [head.eq(head + 1), Value.cast(self.o.payload).eq(read.data)]
        with m.If(~self.o.valid | self.o.ready):
            m.d.sync += self.o.valid.eq(level[0])
        with m.If(push & ~pop):
            m.d.sync += level.eq(level << 1 | 1)
        with m.If(pop & ~push):
            m.d.sync += level.eq(level >> 1)
        return m
