"""The core's packets on AXI4-Stream."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.link.bridge import CORE_PORT
from meds_hw.gateware.probes import expose


class AxiStreamBridge(wiring.Component):
    """Commands on `s_axis` and responses on `m_axis`, a word per clock and a cycle later.

    `abort` and `wipe` act on the core, and leave both streams in order. The rest of a command that
    has begun is taken and dropped, up to its `tlast`, so that no message can pass for a header. A
    response word on offer stays so until it is taken, and a response that is cut short ends in a
    word of zeros, which is no status. `idle` waits for all this. A word that has left is not kept.
    """

    s_axis: Any
    m_axis: Any
    abort: Signal
    wipe: Signal
    idle: Signal
    core: Any

    def __init__(self) -> None:
        axis = {"tdata": Out(64), "tlast": Out(1), "tvalid": Out(1), "tready": In(1)}
        super().__init__(
            {
                "s_axis": In(wiring.Signature(axis)),
                "m_axis": Out(wiring.Signature(axis | {"tkeep": Out(8, init=0xFF)})),
                "abort": In(1),
                "wipe": In(1),
                "idle": Out(1),
                "core": Out(CORE_PORT),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        source, sink = self.s_axis, self.m_axis
        command, response = self.core.command, self.core.response
        m.d.sync += [self.core.abort.eq(self.abort), self.core.wipe.eq(self.wipe)]
        stop = self.core.abort | self.core.wipe

        in_command, dropping = Signal(), Signal()
        m.d.comb += [
            command.payload.data.eq(source.tdata),
            command.payload.last.eq(source.tlast),
            command.valid.eq(source.tvalid & ~dropping & ~stop),
            source.tready.eq((command.ready | dropping) & ~stop),
        ]
        with m.If(stop):
            m.d.sync += dropping.eq(in_command)
        with m.Elif(source.tvalid & source.tready):
            m.d.sync += [in_command.eq(~source.tlast), dropping.eq(dropping & ~source.tlast)]

        in_response, closing = Signal(), Signal()
        vacant = ~sink.tvalid | sink.tready
        m.d.comb += [response.ready.eq(vacant & ~closing & ~stop), sink.tkeep.eq(0xFF)]
        with m.If(response.valid & response.ready):
            m.d.sync += [
                sink.tvalid.eq(1),
                sink.tdata.eq(response.payload.data),
                sink.tlast.eq(response.payload.last),
                in_response.eq(~response.payload.last),
            ]
        with m.Elif(vacant):
            m.d.sync += [sink.tvalid.eq(closing), sink.tdata.eq(0), sink.tlast.eq(closing)]
            m.d.sync += closing.eq(0)
        with m.If(stop & in_response):
            m.d.sync += [closing.eq(1), in_response.eq(0)]

        m.d.comb += self.idle.eq(self.core.idle & ~(stop | in_command | closing | sink.tvalid))
        expose(self, closing=closing)
        return m
