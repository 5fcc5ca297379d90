"""The buffers between the core's port and its engine."""

from typing import Any

from amaranth import Module, Mux, ResetInserter, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.ping_pong import PingPong
from meds_hw.gateware.payloads import BEAT
from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.fifo import Fifo
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub
from meds_hw.protocol import TAIL


class GateSignature(wiring.Signature):
    """How the `Gate` is steered, and what it reports.

    expect_header, offered, header
        With the first, a word that is `offered` on `command` is taken, and goes to `header`.
    run, discard, open, ended
        The rest of its packet goes to `fields` with `run`, or nowhere with `discard`. `open` says
        that more of the packet is to come, and `ended` that the engine has had all of it.
    has_message, misfit
        `misfit` rises if the engine wants a word after the last, or has a result before it. Such a
        result is held back. With `has_message` it also rises for a tail that counts 8 or more.
    compare, differs
        With `compare`, no result reaches `response`. Each takes the command's next word instead,
        and `differs` is high from the cycle after an unequal pair. The words' values never affect
        the timing. A result for which the command has no word left is then the `misfit`.
    own
        The shell's own words for `response`. They wait for an empty buffer.
    clear
        Empties the buffers, and lowers `differs`.
    """

    def __init__(self) -> None:
        orders = ("expect_header", "run", "discard", "has_message", "compare", "clear")
        reports = ("offered", "open", "ended", "misfit", "differs")
        words = {"header": In(BEAT), "own": Out(stream.Signature(BEAT))}
        super().__init__(dict.fromkeys(orders, Out(1)) | dict.fromkeys(reports, In(1)) | words)


class Gate(wiring.Component):
    """Keeps packets apart, and notices a command that does not have its operation's length.

    Nothing is taken from `command` beyond the packet at hand. A word of `control.own` is on offer
    at `response` `LATENCY` cycles after it is taken.
    """

    LATENCY = 2

    command: Any
    response: Any
    fields: Any
    results: Any
    control: Any
    scrub: Any

    def __init__(self) -> None:
        super().__init__(
            {
                "command": In(stream.Signature(BEAT)),
                "response": Out(stream.Signature(BEAT)),
                "fields": Out(stream.Signature(BEAT)),
                "results": In(stream.Signature(64)),
                "control": In(GateSignature()),
                "scrub": In(SCRUB),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        control, fields, results = self.control, self.fields, self.results
        # The engine's `ready` comes too late to enable the inbox's output register.
        inbox, buffer, outbox = Fifo(BEAT, 8, lag=1), PingPong(BEAT), Fifo(BEAT)
        parts = {"inbox": inbox, "buffer": buffer, "outbox": outbox}
        for name, part in parts.items():
            m.submodules[name] = ResetInserter(control.clear)(part)
        expose(self, **parts)
        share_scrub(m, self.scrub, inbox, outbox)
        wiring.connect(m, inbox.o, buffer.i)

        self._receive(m, inbox)
        words, pairing = buffer.o, self._compare(m, buffer.o)
        self._send(m, outbox)
        m.d.comb += [
            fields.valid.eq(words.valid),
            fields.payload.eq(words.payload),
            words.ready.eq(fields.ready | pairing & results.valid),
            results.ready.eq(Mux(control.compare, pairing, outbox.i.ready)),
        ]
        with m.If(self.command.valid & control.expect_header):
            m.d.sync += control.ended.eq(self.command.payload.last)
        with m.Elif(words.valid & words.ready & words.payload.last):
            m.d.sync += control.ended.eq(1)

        short = control.ended & (fields.ready | results.valid & control.compare)
        long = ~control.ended & results.valid & ~control.compare
        at_tail = control.has_message & inbox.i.valid & inbox.i.payload.last
        overfull = data.StructLayout(TAIL)(inbox.i.payload.data).count[3:].any()
        m.d.sync += control.misfit.eq(control.run & (short | long | at_tail & overfull))
        return m

    def _receive(self, m: Module, inbox: Fifo) -> None:
        control, command = self.control, self.command
        wanted = control.open & (control.run & inbox.room | control.discard)
        m.d.comb += command.ready.eq(control.expect_header | wanted)
        m.d.comb += control.offered.eq(command.valid)
        with m.If(command.valid & command.ready):
            m.d.sync += control.open.eq(~command.payload.last)
        with m.If(command.valid & control.expect_header):
            m.d.sync += control.header.eq(command.payload)

        m.d.sync += inbox.i.valid.eq(command.valid & wanted & control.run)
        m.d.sync += inbox.i.payload.eq(command.payload)
        with m.If(~(control.run & control.open)):
            m.d.sync += inbox.i.payload.eq(0)

    def _compare(self, m: Module, words: Any) -> Signal:
        """Gives a register that says when to take a result, and with it the word on offer."""
        control, results = self.control, self.results
        pairing, unequal = Signal(), Signal(8)
        waiting = words.valid & ~self.fields.ready | control.ended
        m.d.sync += pairing.eq(control.compare & control.run & waiting & ~pairing)
        for k, byte in enumerate(unequal):
            other = words.payload.data.word_select(k, 8) != results.payload.word_select(k, 8)
            m.d.sync += byte.eq(~control.clear & (byte | pairing & results.valid & other))
        m.d.comb += control.differs.eq(unequal.any())
        return pairing

    def _send(self, m: Module, outbox: Fifo) -> None:
        control, own = self.control, self.control.own
        m.d.comb += own.ready.eq(outbox.empty)
        with m.If(own.valid):
            m.d.comb += [outbox.i.valid.eq(outbox.empty), outbox.i.payload.eq(own.payload)]
        with m.Else():
            answering = control.ended & control.run & ~control.compare
            m.d.comb += outbox.i.valid.eq(self.results.valid & answering)
            m.d.comb += outbox.i.payload.data.eq(self.results.payload)
        m.d.comb += [
            self.response.valid.eq(outbox.o.valid & ~control.clear),
            self.response.payload.eq(outbox.o.payload),
            outbox.o.ready.eq(self.response.ready),
        ]
