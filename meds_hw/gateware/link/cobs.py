"""Consistent overhead byte stuffing (Cheshire and Baker), for frames shorter than 254 bytes.

Stuffing frees the zero byte to end frames, at a cost of one byte per frame whatever it holds.
Each block passes a byte every second cycle at best, from a register, and any stall is harmless.
"""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.probes import expose

FRAME_BYTE = data.StructLayout({"data": 8, "end": 1})
"""A byte of a frame or, with `end`, the mark that follows its last. That has zero for `data`."""


class Unstuffer(wiring.Component):
    """Decodes COBS, in which each run of non-zero bytes follows its length plus one.

    A frame that ends in the middle of a run is given as far as it goes, for its CRC to judge.
    """

    i: Any
    o: Any

    def __init__(self) -> None:
        super().__init__({"i": In(stream.Signature(8)), "o": Out(stream.Signature(FRAME_BYTE))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        i, o = self.i, self.o
        distance = Signal(8)  # To the next length byte, or zero before a frame's first.

        m.d.comb += i.ready.eq(~o.valid)
        with m.If(o.ready):
            m.d.sync += o.valid.eq(0)
        with m.If(i.valid & i.ready):
            m.d.sync += [o.valid.eq(distance != 0), o.payload.end.eq(i.payload == 0)]
            with m.If((distance <= 1) | (i.payload == 0)):
                m.d.sync += [o.payload.data.eq(0), distance.eq(i.payload)]
            with m.Else():
                m.d.sync += [o.payload.data.eq(i.payload), distance.eq(distance - 1)]
        return m


class Stuffer(wiring.Component):
    """Encodes mirrored COBS, in which each run of non-zero bytes *precedes* its length plus one."""

    i: Any
    o: Any

    def __init__(self) -> None:
        super().__init__({"i": In(stream.Signature(FRAME_BYTE)), "o": Out(stream.Signature(8))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        i, o = self.i, self.o
        distance = Signal(8, init=1)  # From the last length byte.
        ending = Signal()

        m.d.comb += i.ready.eq(~o.valid)
        with m.If(o.valid & o.ready):
            m.d.sync += [o.valid.eq(ending), o.payload.eq(0), ending.eq(0)]
        with m.If(i.valid & i.ready):
            m.d.sync += [o.valid.eq(1), ending.eq(i.payload.end)]
            with m.If(i.payload.data == 0):
                m.d.sync += [o.payload.eq(distance), distance.eq(1)]
            with m.Else():
                m.d.sync += [o.payload.eq(i.payload.data), distance.eq(distance + 1)]
        expose(self, distance=distance, ending=ending)
        return m
