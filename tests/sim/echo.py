"""A block with the core's ports that builds in seconds, for testing the simulator itself."""

from amaranth import Cat, Module, Signal
from amaranth.lib import memory, wiring

from meds_hw.config import CoreConfig
from meds_hw.gateware.shell.ports import CoreSignature
from meds_hw.params import TOY
from meds_hw.protocol import Feature

CONFIG = CoreConfig(sets=(TOY,), features=TOY.scheme.kind.operations | Feature.ENTROPY)


class Echo(wiring.Component):
    """Answers a packet with the sum of its words and their number, unless that sum is all ones.

    The next sum starts from the word on the entropy stream. A memory keeps the last 16 words.
    """

    def __init__(self, config=CONFIG):
        super().__init__(CoreSignature(config))

    def elaborate(self, platform):
        m = Module()
        total, count = Signal(64), Signal(64)
        m.submodules.history = history = memory.Memory(shape=64, depth=16, init=[])
        write, read = history.write_port(), history.read_port()
        m.d.comb += [write.addr.eq(count), write.data.eq(self.command.payload.data)]
        m.d.comb += [read.addr.eq(count), self.activity.eq(Cat(write.en, 0, read.data.any()))]
        with m.FSM():
            with m.State("take"):
                m.d.comb += [self.command.ready.eq(1), self.idle.eq(count == 0)]
                with m.If(self.command.valid):
                    m.d.comb += write.en.eq(1)
                    m.d.sync += [total.eq(total + self.command.payload.data), count.eq(count + 1)]
                    with m.If(self.command.payload.last):
                        m.next = "total"
                self._abort(m, total, count)
            with m.State("total"):
                m.d.comb += [self.response.valid.eq(~total.all()), self.response.p.data.eq(total)]
                with m.If(self.response.valid & self.response.ready):
                    m.next = "count"
                self._abort(m, total, count)
            with m.State("count"):
                m.d.comb += [
                    self.response.valid.eq(1),
                    self.response.p.data.eq(count),
                    self.response.p.last.eq(1),
                ]
                with m.If(self.response.ready):
                    m.d.comb += self.entropy.ready.eq(1)
                    m.d.sync += [total.eq(self.entropy.payload), count.eq(0)]
                    m.next = "take"
                self._abort(m, total, count)
        return m

    def _abort(self, m, total, count):
        with m.If(self.abort | self.wipe):
            m.d.sync += [total.eq(0), count.eq(0)]
            m.next = "take"
