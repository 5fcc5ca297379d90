"""The receiving half of the serial link: frames in, commands out."""

from typing import Any

from amaranth import Module, Mux, ResetInserter, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.link.frames import ARRIVAL, TRAILER
from meds_hw.gateware.link.window import Window
from meds_hw.gateware.payloads import BEAT
from meds_hw.gateware.probes import expose


def session_signature(depth: int) -> wiring.Signature:
    """What the receiving half shares with the sending half.

    session, received, consumed, wanted
        For the board's trailers. `session` is zero if there is none.
    acknowledged, requested
        The host's latest `received` and `wanted`.
    news
        A pulse: the host is owed a frame.
    restart, clear
        `session` has changed. The sending half answers between two frames with a pulse on `clear`,
        at which both halves forget everything else.
    sent
        The position of the next response word to send.
    answering, answered
        A command has come in whole. That lasts until a pulse says that the host has its response.
    """
    position = range(2 * depth)
    return wiring.Signature(
        {
            "session": Out(TRAILER["session"].shape),
            **dict.fromkeys(("received", "consumed", "acknowledged"), Out(position)),
            **dict.fromkeys(("wanted", "requested", "news", "restart", "answering"), Out(1)),
            "sent": In(position),
            "clear": In(1),
            "answered": In(1),
        }
    )


class Inbound(wiring.Component):
    """Passes on the words of the frames that are intact and next in order, once each.

    A frame's words wait in a window until its trailer has been judged. `i` never stalls for more
    than a few cycles, because a UART cannot: a frame that finds no room is dropped, like one that
    brings a command before the host has acknowledged the response to the one before.
    """

    i: Any
    command: Any
    shared: Any

    def __init__(self, depth: int) -> None:
        self._depth = depth
        super().__init__(
            {
                "i": In(stream.Signature(ARRIVAL)),
                "command": Out(stream.Signature(BEAT)),
                "shared": Out(session_signature(depth)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        shared, arrival, trailer = self.shared, self.i.payload, self.i.payload.trailer
        window = Window(self._depth)
        m.submodules.window = ResetInserter(shared.clear)(window)
        wiring.connect(m, window.o, wiring.flipped(self.command))
        m.d.comb += [
            window.i.payload.data.eq(arrival.word),
            window.i.payload.last.eq(arrival.end & trailer.last),
            window.committed.eq(shared.received),
            window.released.eq(window.read),
            shared.consumed.eq(window.read),
        ]
        m.d.sync += shared.news.eq(self.command.valid & self.command.ready)
        with m.If(shared.answered):
            m.d.sync += shared.answering.eq(0)
        with m.If(shared.clear):
            forgotten = (shared.received, shared.acknowledged, shared.wanted, shared.requested)
            m.d.sync += [signal.eq(0) for signal in (*forgotten, shared.answering, shared.restart)]

        incomplete = Signal()  # A word of this frame was dropped.
        intact, ours, in_order, current = Signal(), Signal(), Signal(), Signal()
        newly_acknowledged, outstanding = Signal.like(shared.sent), Signal.like(shared.sent)

        def take_trailer() -> None:
            m.d.sync += [
                shared.acknowledged.eq(trailer.received),
                shared.requested.eq(trailer.wanted),
                shared.news.eq(1),
            ]
            with m.If(trailer.attempt == shared.wanted):
                with m.If(in_order):
                    m.d.sync += shared.received.eq(window.written)
                    with m.If(arrival.has_word & trailer.last):
                        m.d.sync += shared.answering.eq(1)
                with m.Else():
                    m.d.sync += shared.wanted.eq(~shared.wanted)

        def end_session() -> None:
            m.d.sync += [
                shared.session.eq(Mux(trailer.open, trailer.session, 0)),
                shared.restart.eq(1),
            ]

        with m.FSM() as fsm:
            with m.State("WAIT"), m.If(self.i.valid):
                with m.If(~arrival.has_word):
                    m.next = "COMPARE"
                with m.Elif(window.full | shared.answering):
                    m.d.sync += incomplete.eq(1)
                    m.next = "COMPARE"
                with m.Else():
                    m.next = "STORE"

            with m.State("STORE"):
                m.d.comb += window.i.valid.eq(1)
                with m.If(window.i.ready):
                    m.next = "COMPARE"

            with m.State("COMPARE"):
                m.d.sync += [
                    intact.eq(arrival.end & arrival.intact),
                    ours.eq((trailer.session == shared.session) & shared.session.any()),
                    in_order.eq((trailer.position == window.written) & ~incomplete),
                    current.eq(~shared.restart),
                    newly_acknowledged.eq(trailer.received - shared.acknowledged),
                    outstanding.eq(shared.sent - shared.acknowledged),
                ]
                m.next = "CHECK"

            with m.State("CHECK"):
                # A host that acknowledges words which were never sent is not this session's.
                with m.If(trailer.open | current & (newly_acknowledged > outstanding)):
                    m.d.sync += ours.eq(0)
                m.next = "ACT"

            with m.State("ACT"):
                with m.If(intact & ~ours):
                    end_session()
                with m.Elif(intact & current):
                    take_trailer()
                m.next = "FINISH"

            with m.State("FINISH"):
                m.d.comb += [self.i.ready.eq(1), window.discard.eq(arrival.end)]
                with m.If(arrival.end):
                    m.d.sync += incomplete.eq(0)
                m.next = "WAIT"
        expose(self, fsm=fsm, window=window)
        return m
