"""The sending half of the serial link: responses in, frames out."""

from typing import Any

from amaranth import Module, ResetInserter, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.framing import FRAME_WORDS
from meds_hw.gateware.link.frames import TRAILER
from meds_hw.gateware.link.inbound import session_signature
from meds_hw.gateware.link.window import Window
from meds_hw.gateware.payloads import BEAT
from meds_hw.gateware.probes import expose


class Outbound(wiring.Component):
    """Sends each response word until the host has it, and a trailer whenever there is news.

    `o` gives frames as words, with `last` on the trailer. A new session or attempt begins only
    between two frames, so that each trailer is true of the words before it. A session's first frame
    holds `greeting`. `stuck` is passed on to the host. `empty` says that no response word waits.
    """

    response: Any
    o: Any
    shared: Any
    stuck: Signal
    empty: Signal

    def __init__(self, depth: int, greeting: int) -> None:
        self._depth, self._greeting = depth, greeting
        super().__init__(
            {
                "response": In(stream.Signature(BEAT)),
                "o": Out(stream.Signature(BEAT)),
                "shared": In(session_signature(depth)),
                "stuck": In(1),
                "empty": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        o, shared = self.o, self.shared
        window = Window(self._depth)
        m.submodules.window = ResetInserter(shared.clear)(window)
        wiring.connect(m, wiring.flipped(self.response), window.i)

        complete = Signal()  # The window has had the response's last word.
        m.d.comb += [
            window.committed.eq(window.written),
            window.released.eq(shared.acknowledged),
            shared.sent.eq(window.read),
            self.empty.eq(window.written == shared.acknowledged),
            shared.answered.eq(complete & self.empty),
        ]
        with m.If(shared.answered | shared.clear):
            m.d.sync += complete.eq(0)
        with m.Elif(window.i.valid & window.i.ready & window.i.payload.last):
            m.d.sync += complete.eq(1)

        trailer = Signal(TRAILER)
        m.d.comb += [
            trailer.position.eq(window.read),
            trailer.received.eq(shared.received),
            trailer.consumed.eq(shared.consumed),
            trailer.wanted.eq(shared.wanted),
            trailer.stuck.eq(self.stuck),
        ]
        session, attempt, opening, last = Signal.like(shared.session), Signal(), Signal(), Signal()
        m.d.comb += [
            trailer.session.eq(session),
            trailer.attempt.eq(attempt),
            trailer.open.eq(opening),
            trailer.last.eq(last),
        ]
        due, count = Signal(), Signal(range(FRAME_WORDS + 1))

        def offer(word: Any, *, is_trailer: bool = False) -> None:
            m.d.sync += [o.valid.eq(1), o.payload.data.eq(word), o.payload.last.eq(is_trailer)]

        with m.If(o.ready):
            m.d.sync += o.valid.eq(0)

        with m.FSM() as fsm:
            with m.State("BETWEEN"):
                m.d.sync += [count.eq(0), opening.eq(0), last.eq(0)]
                with m.If(shared.restart):
                    m.d.sync += shared.clear.eq(1)
                    m.next = "CLEAR"
                with m.Elif(attempt != shared.requested):
                    m.d.comb += window.rewind.eq(1)
                    m.d.sync += attempt.eq(shared.requested)
                with m.Elif((due | window.o.valid) & ~o.valid):
                    m.next = "CHOOSE"

            with m.State("CLEAR"):
                m.d.sync += [shared.clear.eq(0), session.eq(shared.session), attempt.eq(0)]
                m.next = "GREET"

            with m.State("GREET"), m.If(~o.valid):
                with m.If(session.any()):
                    offer(self._greeting)
                    m.d.sync += opening.eq(1)
                m.next = "CHOOSE"

            with m.State("CHOOSE"), m.If(~o.valid):
                ended = opening | last | (count == FRAME_WORDS) | shared.restart
                with m.If(window.o.valid & ~ended):
                    m.next = "WORD"
                with m.Else():
                    m.next = "TRAILER"

            with m.State("WORD"):
                offer(window.o.payload.data)
                m.d.comb += window.o.ready.eq(1)
                m.d.sync += [count.eq(count + 1), last.eq(window.o.payload.last)]
                m.next = "CHOOSE"

            with m.State("TRAILER"):
                offer(trailer, is_trailer=True)
                m.d.sync += due.eq(0)
                m.next = "BETWEEN"

        with m.If(shared.news):
            m.d.sync += due.eq(1)
        expose(self, fsm=fsm)
        return m
