"""The serial link: a core's packets over two pins, whole and in order or not at all."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.framing import GREETING, LINK_VERSION, STUCK_CYCLES, WINDOW_WORDS
from meds_hw.gateware.link.cobs import Stuffer, Unstuffer
from meds_hw.gateware.link.frames import Deframer, Framer
from meds_hw.gateware.link.inbound import Inbound
from meds_hw.gateware.link.outbound import Outbound
from meds_hw.gateware.link.uart import UartReceiver, UartTransmitter
from meds_hw.gateware.link.window import SWEEP_CYCLES_PER_WORD
from meds_hw.gateware.payloads import BEAT
from meds_hw.protocol import to_word

FORGET_CYCLES = SWEEP_CYCLES_PER_WORD * WINDOW_WORDS + 16


class SerialLink(wiring.Component):
    """The board's end of `meds_hw.framing`, for any core that answers each command with a packet.

    `abort` is high for a cycle when a session begins or ends. The command word on offer is then
    withdrawn, and the core must drop its work. Otherwise any stall on either stream is harmless;
    one of `stuck_cycles` (rounded up to a power of two) is reported to the host, and so is
    `simulated`.

    A word is erased within `FORGET_CYCLES` of being taken by the core, acknowledged by the host,
    or dropped by a fault, a new session or a reset. A command is admitted only when the response
    before it has been acknowledged, so by the end of a WIPE the link holds nothing either.
    """

    rx: Signal
    tx: Signal
    command: Any
    response: Any
    abort: Signal

    def __init__(
        self, clock_hz: int, baud: int, *, stuck_cycles: int = STUCK_CYCLES, simulated: bool = False
    ) -> None:
        self._receiver = UartReceiver(clock_hz, baud)
        self._transmitter = UartTransmitter(clock_hz, baud)
        self._greeting = to_word(
            GREETING, version=LINK_VERSION, simulated=simulated, clock_hz=clock_hz
        )
        self._stuck_cycles = stuck_cycles
        super().__init__(
            {
                "rx": In(1, init=1),
                "tx": Out(1, init=1),
                "command": Out(stream.Signature(BEAT)),
                "response": In(stream.Signature(BEAT)),
                "abort": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.receiver = receiver = self._receiver
        m.submodules.unstuffer = unstuffer = Unstuffer()
        m.submodules.deframer = deframer = Deframer()
        m.submodules.inbound = inbound = Inbound(WINDOW_WORDS)
        m.submodules.outbound = outbound = Outbound(WINDOW_WORDS, self._greeting)
        m.submodules.framer = framer = Framer()
        m.submodules.stuffer = stuffer = Stuffer()
        m.submodules.transmitter = transmitter = self._transmitter
        for source, sink in [
            (receiver.o, unstuffer.i),
            (unstuffer.o, deframer.i),
            (deframer.o, inbound.i),
            (inbound.command, wiring.flipped(self.command)),
            (inbound.shared, outbound.shared),
            (wiring.flipped(self.response), outbound.response),
            (outbound.o, framer.i),
            (framer.o, stuffer.i),
            (stuffer.o, transmitter.i),
        ]:
            wiring.connect(m, source, sink)
        m.d.comb += [
            receiver.rx.eq(self.rx),
            self.tx.eq(transmitter.tx),
            self.abort.eq(outbound.shared.clear),
        ]

        waiting, waited = Signal(), Signal((self._stuck_cycles - 1).bit_length() + 1)
        owed = self.command.valid | inbound.shared.answering
        m.d.sync += waiting.eq(owed & outbound.empty & ~(self.command.valid & self.command.ready))
        m.d.comb += outbound.stuck.eq(waited[-1])
        with m.If(~waiting):
            m.d.sync += waited.eq(0)
        with m.Elif(~outbound.stuck):
            m.d.sync += waited.eq(waited + 1)
        return m
