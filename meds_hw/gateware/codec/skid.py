"""A stream register that cuts the `ready` path too."""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.probes import expose


class SkidBuffer(wiring.Component):
    """Passes a beat per clock from `i` to `o`, a cycle later. Every output is a register.

    It holds two beats when `o` stalls, and none while `o.valid` is low.
    """

    i: Any
    o: Any

    def __init__(self, shape: Any) -> None:
        super().__init__({"i": In(stream.Signature(shape)), "o": Out(stream.Signature(shape))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        incoming = Value.cast(self.i.payload)
        spare = Signal(len(incoming))
        empty = Signal(init=1)
        m.d.comb += self.i.ready.eq(empty)

        with m.If(empty):
            m.d.sync += spare.eq(incoming)
        with m.If(~self.o.valid | self.o.ready):
            m.d.sync += [
                self.o.payload.eq(Mux(empty, incoming, spare)),
                self.o.valid.eq(self.i.valid | ~empty),
                empty.eq(1),
            ]
        with m.Elif(self.i.valid):
            m.d.sync += empty.eq(0)
        expose(self, spare=spare)
        return m
