"""A memory that is written once, as a stream, and can be read again and again."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub
from meds_hw.gateware.storage.store import Store


class Tape(wiring.Component):
    """Records up to `depth` words from `i`, which is always ready, since the last reset.

    Each `job` is a count, and plays that many from the start on `o`, one per clock. It waits for
    any that are not recorded yet. `job.ready` is as `Store`'s.
    """

    i: Any
    job: Any
    o: Any
    scrub: Any

    def __init__(self, shape: Any, depth: int) -> None:
        self._store = Store(shape, depth, depth, limited=True)
        words, count = stream.Signature(shape), stream.Signature(range(depth + 1))
        super().__init__({"i": In(words), "job": In(count), "o": Out(words), "scrub": In(SCRUB)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.store = store = self._store
        share_scrub(m, self.scrub, store)
        wiring.connect(m, store.o, wiring.flipped(self.o))
        recorded = Signal.like(store.limit)
        m.d.sync += recorded.eq(recorded + self.i.valid)
        m.d.comb += [
            self.i.ready.eq(1),
            store.write.en.eq(self.i.valid),
            store.write.addr.eq(recorded),
            store.write.data.eq(self.i.payload),
            store.limit.eq(recorded),
            store.job.valid.eq(self.job.valid),
            store.job.payload.count.eq(self.job.payload),
            self.job.ready.eq(store.job.ready),
        ]
        expose(self, store=store)
        return m
