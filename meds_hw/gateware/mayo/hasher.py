"""SHAKE256 of short values from a pump, or of the command's message."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.pump import PUMPED
from meds_hw.gateware.keccak.sponge import Sponge
from meds_hw.gateware.payloads import BEAT
from meds_hw.gateware.probes import expose
from meds_hw.gateware.shell.engine import message_bytes
from meds_hw.protocol import WORD_BYTES


class MessageHasher(wiring.Component):
    """Hashes a string into the endless stream `o`. `start` is always ready, and drops the last.

    With a payload of 1 the string is the `message`, which is ready only until its tail. Otherwise
    it is the words of `i`, from two cycles later up to the `last`. A `short` word is one byte.
    """

    start: Any
    i: Any
    message: Any
    o: Any
    busy: Signal

    def __init__(self) -> None:
        super().__init__(
            {
                "start": In(stream.Signature(1)),
                "i": In(stream.Signature(PUMPED)),
                "message": In(stream.Signature(BEAT)),
                "o": Out(stream.Signature(64)),
                "busy": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.sponge = sponge = Sponge()
        wiring.connect(m, sponge.o, wiring.flipped(self.o))
        in_message, out, word = Signal(), sponge.i, self.i.payload
        free = ~out.valid | out.ready
        m.d.sync += sponge.clear.eq(self.start.valid)
        m.d.comb += [
            self.start.ready.eq(1),
            self.busy.eq(sponge.busy),
            self.i.ready.eq(free),
            self.message.ready.eq(free & in_message),
        ]
        text, size = message_bytes(self.message.payload)
        with m.If(free):
            m.d.sync += [
                out.valid.eq(Mux(in_message, self.message.valid, self.i.valid)),
                out.payload.data.eq(Mux(in_message, text, word.data)),
                out.payload.size.eq(Mux(in_message, size, Mux(word.short, 1, WORD_BYTES))),
                out.payload.last.eq(Mux(in_message, self.message.payload.last, word.last)),
            ]
        with m.If(self.start.valid):
            m.d.sync += in_message.eq(self.start.payload)
        with m.Elif(free & self.message.valid & self.message.payload.last):
            m.d.sync += in_message.eq(0)
        expose(self, sponge=sponge, in_message=in_message)
        return m
