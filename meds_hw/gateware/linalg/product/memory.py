"""LUT memories for data that cannot stall. Reads are combinational; all are scrubbed."""

from typing import Any

from amaranth import Module, Mux, Shape, Signal, Value
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.scrub import SCRUB


def lut_memory(
    m: Module, name: str, *, en: Any, addr: Any, data: Any, read: Any
) -> memory.ReadPort:
    """Add a memory with the given write port. Gives a port whose `data` is the word at `read`."""
    word = Value.cast(data)
    style = {"ram_style": "distributed"}
    cells = memory.Memory(shape=len(word), depth=1 << len(addr), init=[], attrs=style)
    m.submodules[name] = cells
    write_port, read_port = cells.write_port(), cells.read_port(domain="comb")
    m.d.comb += [
        write_port.en.eq(en),
        write_port.addr.eq(addr),
        write_port.data.eq(word),
        read_port.addr.eq(read),
    ]
    return read_port


class Queue(wiring.Component):
    """A queue with no flow control, for an owner who knows how full it is.

    It holds at least `depth` words. A word can be at the `head` from two cycles after its `push`.
    """

    push: Signal
    data: Any
    pop: Signal
    head: Any
    scrub: Any

    def __init__(self, shape: Any, depth: int) -> None:
        self._width = Shape.cast(shape).width
        self.tail, self.front = Signal(range(depth)), Signal(range(depth))
        super().__init__(
            {"push": In(1), "data": In(shape), "pop": In(1), "head": Out(shape), "scrub": In(SCRUB)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        scrub, tail, front = self.scrub, self.tail, self.front
        head = lut_memory(
            m,
            "cells",
            en=delayed(m, self.push | scrub.active),
            addr=delayed(m, Mux(scrub.active, scrub.address, tail)[: len(tail)]),
            data=delayed(m, Mux(scrub.active, 0, Value.cast(self.data))[: self._width]),
            read=front,
        )
        m.d.comb += Value.cast(self.head).eq(head.data)
        with m.If(self.push):
            m.d.sync += tail.eq(tail + 1)
        with m.If(self.pop):
            m.d.sync += front.eq(front + 1)
        expose(self, cells=head.memory)
        return m
