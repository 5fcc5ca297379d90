"""A block RAM whose scrub takes half as long."""

from typing import Any

from amaranth import Module, Value
from amaranth.lib import wiring

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.select import select
from meds_hw.gateware.storage.ram import Ram, RamSignature
from meds_hw.gateware.storage.scrub import share_scrub


class InterleavedRam(wiring.Component):
    """A block `Ram` in two halves, for the even and the odd addresses, which are scrubbed together.

    So its first n words are gone after n/2 cycles. `read.data` is a choice between two registers.
    """

    write: Any
    read: Any
    scrub: Any

    def __init__(self, shape: Any, depth: int) -> None:
        self._halves = [Ram(shape, -(-depth // 2), block=True) for _ in range(2)]
        self.latency = self._halves[0].latency
        super().__init__(RamSignature(shape, depth))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.even, m.submodules.odd = self._halves
        share_scrub(m, self.scrub, *self._halves)
        for parity, half in enumerate(self._halves):
            m.d.comb += [
                half.write.en.eq(self.write.en & (self.write.addr[0] == parity)),
                half.write.addr.eq(self.write.addr[1:]),
                half.write.data.eq(self.write.data),
                half.read.addr.eq(self.read.addr[1:]),
            ]
        odd = delayed(m, self.read.addr[0], self.latency)
        words = [Value.cast(half.read.data) for half in self._halves]
        m.d.comb += Value.cast(self.read.data).eq(select(odd, words))
        return m
