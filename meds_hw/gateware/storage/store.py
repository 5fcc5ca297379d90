"""A block RAM that is read as a stream."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.storage.fifo import Fifo
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import SCRUB, SCRUB_DEPTH, share_scrub


class Store(wiring.Component):
    """Gives `count` words from `address` on, for each `job`, one per clock unless `o` stalls.

    `job.ready` is high once the last word of the job before has been taken. `count` is at least 1.
    `write` is the memory's write port. A scrub spares the addresses in `kept[k]` while bit k of
    `keep` is set.
    """

    job: Any
    o: Any
    write: Any
    keep: Signal
    scrub: Any

    def __init__(
        self, shape: Any, depth: int, max_count: int, kept: tuple[range, ...] = ()
    ) -> None:
        if depth > SCRUB_DEPTH:
            raise ValueError(f"a store holds at most {SCRUB_DEPTH} words, not {depth}")
        self._ram, self._kept = Ram(shape, depth, block=True), kept
        self._fifo = Fifo(shape, 8, lag=self._ram.latency)
        job = data.StructLayout({"address": range(depth), "count": range(max_count + 1)})
        super().__init__(
            {
                "job": In(stream.Signature(job)),
                "o": Out(stream.Signature(shape)),
                "write": self._ram.signature.members["write"],
                "keep": In(len(kept)),
                "scrub": In(SCRUB),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.ram = ram = self._ram
        m.submodules.fifo = fifo = self._fifo
        wiring.connect(m, wiring.flipped(self.write), ram.write)
        wiring.connect(m, fifo.o, wiring.flipped(self.o))

        share_scrub(m, self.scrub, fifo)
        target = self.scrub.address[: len(ram.read.addr)]
        active = self.scrub.active
        for keep, span in zip(self.keep, self._kept, strict=True):
            active &= ~(keep & (target >= span.start) & (target < span.stop))
        m.d.comb += [
            ram.scrub.active.eq(delayed(m, active)),
            ram.scrub.address.eq(delayed(m, target)),
        ]

        address = Signal.like(self.job.payload.address)
        left = Signal.like(self.job.payload.count)
        reading, busy = Signal(), Signal()
        under_way = Signal(ram.latency)
        fetch = reading & fifo.room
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
