"""A stream buffer whose wide registers do not wait for `ready`."""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.counters import toggle
from meds_hw.gateware.probes import expose


class PingPong(wiring.Component):
    """Passes a beat per clock from `i` to `o`, a cycle later, through two slots in turn.

    It behaves as `SkidBuffer` does, at the same cost. Here `o.ready` reaches only three flip-flops,
    so it may come late and from afar. In exchange, `o.payload` is a choice between two registers.
    """

    i: Any
    o: Any

    def __init__(self, shape: Any) -> None:
        super().__init__({"i": In(stream.Signature(shape)), "o": Out(stream.Signature(shape))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        incoming = Value.cast(self.i.payload)
        slots = [Signal(len(incoming), name=f"slot{k}") for k in range(2)]
        room = Signal(init=1)
        push, pop = self.i.valid & room, self.o.valid & self.o.ready
        tail, head = toggle(m, push, name="tail"), toggle(m, pop, name="head")
        m.d.comb += [self.i.ready.eq(room), self.o.payload.eq(Mux(head, slots[1], slots[0]))]

        # The free slot is written in every cycle, and only a push moves on from it.
        for index, slot in enumerate(slots):
            with m.If(room & (tail == index)):
                m.d.sync += slot.eq(incoming)
        with m.If(push & ~pop):
            m.d.sync += [self.o.valid.eq(1), room.eq(~self.o.valid)]
        with m.If(pop & ~push):
            m.d.sync += [self.o.valid.eq(~room), room.eq(1)]
        expose(self, head=head, tail=tail, slots=slots)
        return m
