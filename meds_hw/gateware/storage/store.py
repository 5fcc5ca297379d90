"""A block RAM that is read as a stream."""

from collections.abc import Mapping
from typing import Any

from amaranth import Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.fifo import Fifo
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import (
    SCRUB,
    SCRUB_DEPTH,
    Lifetime,
    share_scrub,
    share_sparing_scrub,
)


class Store(wiring.Component):
    """Gives `count` words from `address` on, for each `job`, one per clock unless `o` stalls.

    `job.ready` is high once the last word of the job before has been taken. `count` is at least 1.
    `write` is the memory's write port. The data at the addresses in `lasting[lifetime]` has that
    lifetime, and the rest lives for a command.

    A `limited` store has the input `limit`, and a job waits at that address until it moves on.
    """

    job: Any
    o: Any
    write: Any
    limit: Signal
    scrub: Any

    def __init__(
        self,
        shape: Any,
        depth: int,
        max_count: int,
        lasting: Mapping[Lifetime, range] | None = None,
        *,
        limited: bool = False,
    ) -> None:
        if depth > SCRUB_DEPTH:
            raise ValueError(f"a store holds at most {SCRUB_DEPTH} words, not {depth}")
        self._ram, self.lasting = Ram(shape, depth, block=True), lasting or {}
        self._fifo, self._limited = Fifo(shape, 8, lag=self._ram.latency), limited
        job = data.StructLayout({"address": range(depth), "count": range(max_count + 1)})
        super().__init__(
            {
                "job": In(stream.Signature(job)),
                "o": Out(stream.Signature(shape)),
                "write": self._ram.signature.members["write"],
                "scrub": In(SCRUB),
                **({"limit": In(range(depth + 1))} if limited else {}),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.ram = ram = self._ram
        m.submodules.fifo = fifo = self._fifo
        wiring.connect(m, wiring.flipped(self.write), ram.write)
        wiring.connect(m, fifo.o, wiring.flipped(self.o))

        share_scrub(m, self.scrub, fifo)
        share_sparing_scrub(m, self.scrub, self.lasting, ram)

        address = Signal.like(self.job.payload.address)
        left = Signal.like(self.job.payload.count)
        reading, busy = Signal(), Signal()
        under_way = Signal(ram.latency)
        fetch = reading & fifo.room
        if self._limited:
            fetch &= address != self.limit
        expose(self, ram=ram, fifo=fifo, fetch=fetch)
        m.d.sync += under_way.eq(under_way << 1 | fetch)
        m.d.comb += [
            self.job.ready.eq(~busy),
            ram.read.addr.eq(address),
            fifo.i.valid.eq(under_way[-1]),
            fifo.i.payload.eq(ram.read.data),
        ]
        with m.If(~busy):
            with m.If(self.job.valid):
                m.d.sync += [address.eq(self.job.payload.address), left.eq(self.job.payload.count)]
                m.d.sync += [reading.eq(1), busy.eq(1)]
        with m.Elif(fetch):
            m.d.sync += [address.eq(address + 1), left.eq(left - 1), reading.eq(left != 1)]
        with m.Elif(~reading & (under_way == 0) & fifo.empty):
            m.d.sync += busy.eq(0)
        return m
