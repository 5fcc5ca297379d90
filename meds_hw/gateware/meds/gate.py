"""The buffers between the core's port and its engine."""

from typing import Any

from amaranth import Module, Mux, ResetInserter, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.ping_pong import PingPong
from meds_hw.gateware.payloads import BEAT
from meds_hw.gateware.storage.fifo import Fifo
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub


class Gate(wiring.Component):
    """Keeps packets apart, and notices a command that does not have its operation's length.

    With `expect_header`, a word of `command` goes to `header`. The rest of its packet goes to
    `fields` with `run`, or nowhere with `discard`; nothing is taken beyond it. `open` says that
    more of the packet is to come, and `ended` that the engine has had all of it. `misfit` rises if
    the engine wants a word after that, or has a result before; such a result is held back.

    `response` carries `results`, and the controller's `own` words, which wait for an empty buffer
    and so are on offer `LATENCY` cycles later. `clear` empties the buffers.

    With `compare`, no result reaches `response`. Each takes the command's next word instead, and
    `differs` is high from the cycle after an unequal pair until `clear`. The words' values never
    affect the timing. A result for which the command has no word left is then the `misfit`.
    """

    LATENCY = 2

    command: Any
    response: Any
    fields: Any
    results: Any
    own: Any
    header: Any
    expect_header: Signal
    run: Signal
    discard: Signal
    compare: Signal
    clear: Signal
    open: Signal
    ended: Signal
    misfit: Signal
    differs: Signal
    scrub: Any

    def __init__(self) -> None:
        super().__init__(
            {
                "command": In(stream.Signature(BEAT)),
                "response": Out(stream.Signature(BEAT)),
                "fields": Out(stream.Signature(BEAT)),
                "results": In(stream.Signature(64)),
                "own": In(stream.Signature(BEAT)),
                "header": Out(BEAT),
                **dict.fromkeys(("expect_header", "run", "discard", "compare", "clear"), In(1)),
                **dict.fromkeys(("open", "ended", "misfit", "differs"), Out(1)),
                "scrub": In(SCRUB),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        inbox, outbox = Fifo(BEAT, 8, lag=1), Fifo(BEAT)
        m.submodules.inbox = ResetInserter(self.clear)(inbox)
        m.submodules.outbox = ResetInserter(self.clear)(outbox)
        # The engine's `ready` comes too late to enable the inbox's output register.
        m.submodules.buffer = ResetInserter(self.clear)(buffer := PingPong(BEAT))
        share_scrub(m, self.scrub, inbox, outbox)
        command, fields, results, words = self.command, self.fields, self.results, buffer.o

        wanted = self.open & (self.run & inbox.room | self.discard)
        m.d.comb += command.ready.eq(self.expect_header | wanted)
        with m.If(command.valid & command.ready):
            m.d.sync += self.open.eq(~command.payload.last)
        with m.If(command.valid & self.expect_header):
            m.d.sync += [self.header.eq(command.payload), self.ended.eq(command.payload.last)]

        m.d.sync += inbox.i.valid.eq(command.valid & wanted & self.run)
        m.d.sync += inbox.i.payload.eq(command.payload)
        with m.If(~(self.run & self.open)):
            m.d.sync += inbox.i.payload.eq(0)
        wiring.connect(m, inbox.o, buffer.i)
        pairing = self._compare(m, words)
        m.d.comb += [
            fields.valid.eq(words.valid),
            fields.payload.eq(words.payload),
            words.ready.eq(fields.ready | pairing & results.valid),
        ]
        with m.If(words.valid & words.ready & words.payload.last):
            m.d.sync += self.ended.eq(1)
        short = self.ended & (fields.ready | results.valid & self.compare)
        long = ~self.ended & results.valid & ~self.compare
        m.d.sync += self.misfit.eq(self.run & (short | long))

        m.d.comb += [
            self.own.ready.eq(outbox.empty),
            results.ready.eq(Mux(self.compare, pairing, outbox.i.ready)),
        ]
        with m.If(self.own.valid):
            m.d.comb += [outbox.i.valid.eq(outbox.empty), outbox.i.payload.eq(self.own.payload)]
        with m.Else():
            m.d.comb += outbox.i.valid.eq(results.valid & self.ended & self.run & ~self.compare)
            m.d.comb += outbox.i.payload.data.eq(results.payload)
        m.d.comb += [
            self.response.valid.eq(outbox.o.valid & ~self.clear),
            self.response.payload.eq(outbox.o.payload),
            outbox.o.ready.eq(self.response.ready),
        ]
        return m

    def _compare(self, m: Module, words: Any) -> Signal:
        """Gives a register that says when to take a result, and with it the word on offer."""
        pairing, unequal = Signal(), Signal(8)
        waiting = words.valid & ~self.fields.ready | self.ended
        m.d.sync += pairing.eq(self.compare & self.run & waiting & ~pairing)
        for k, byte in enumerate(unequal):
            other = words.payload.data.word_select(k, 8) != self.results.payload.word_select(k, 8)
            m.d.sync += byte.eq(~self.clear & (byte | pairing & self.results.valid & other))
        m.d.comb += self.differs.eq(unequal.any())
        return pairing
