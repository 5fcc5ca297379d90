"""A UART: eight data bits, no parity, one stop bit, at any ratio of clock to baud rate."""

from fractions import Fraction
from math import ceil
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.link.synchroniser import Synchroniser

MIN_BIT_CYCLES = 4
CHARACTER_BITS = 10


def bit_cycles(clock_hz: int, baud: int) -> Fraction:
    """How many cycles a bit lasts. Raises `ValueError` if that is too few."""
    if not 0 < baud * MIN_BIT_CYCLES <= clock_hz:
        raise ValueError(
            f"with a clock of {clock_hz} Hz, the baud rate must be from 1 to"
            f" {clock_hz // MIN_BIT_CYCLES}, not {baud}"
        )
    return Fraction(clock_hz, baud).limit_denominator(32)


def _bit_ticks(m: Module, cycles: Fraction, running: Any = 1) -> Value:
    """High once every `cycles` on average: first in the middle of the bit that `running` began."""
    period, step = cycles.numerator, cycles.denominator
    middle = ceil(period / 2) - 2 * step - 1
    phase = Signal(signed(period.bit_length() + 1), init=middle)
    tick = phase[-1]
    m.d.sync += phase.eq(Mux(running, phase + Mux(tick, period - step, -step), middle))
    return tick


class UartReceiver(wiring.Component):
    """Gives the bytes that arrive on `rx`, which may be an asynchronous pin.

    Each bit is sampled in its middle, so the sender's rate may be 2% off even at the shortest bit
    time. A byte is dropped if its stop bit is missing, or if the one before has not been taken.
    """

    rx: Signal
    o: Any

    def __init__(self, clock_hz: int, baud: int) -> None:
        self._cycles = bit_cycles(clock_hz, baud)
        super().__init__({"rx": In(1, init=1), "o": Out(stream.Signature(8))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.synchroniser = synchroniser = Synchroniser()
        m.d.comb += synchroniser.i.eq(self.rx)
        line, before = synchroniser.o, Signal(init=1)
        m.d.sync += before.eq(line)

        running, index, bits = Signal(), Signal(range(CHARACTER_BITS)), Signal(8)
        tick = _bit_ticks(m, self._cycles, running)
        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        with m.If(~running):
            m.d.sync += [running.eq(before & ~line), index.eq(0), bits.eq(0)]
        with m.Elif(tick):
            m.d.sync += [index.eq(index + 1), bits.eq(Cat(bits[1:], line))]
            with m.If((index == 0) & line):  # A glitch, not a start bit.
                m.d.sync += running.eq(0)
            with m.If(index == CHARACTER_BITS - 1):
                m.d.sync += running.eq(0)
                with m.If(line & ~self.o.valid):
                    m.d.sync += [self.o.payload.eq(bits), self.o.valid.eq(1)]
        return m


class UartTransmitter(wiring.Component):
    """Sends bytes on `tx`, a register, with no gap between those that are offered in time."""

    i: Any
    tx: Signal

    def __init__(self, clock_hz: int, baud: int) -> None:
        self._cycles = bit_cycles(clock_hz, baud)
        super().__init__({"i": In(stream.Signature(8)), "tx": Out(1, init=1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        waiting = Signal(CHARACTER_BITS - 1)  # The bits to come; the highest one is the stop bit.
        tick = _bit_ticks(m, self._cycles)
        m.d.comb += self.i.ready.eq(tick & (waiting == 0))
        with m.If(self.i.valid & self.i.ready):
            m.d.sync += [self.tx.eq(0), waiting.eq(Cat(self.i.payload, 1))]
        with m.Elif(tick & (waiting != 0)):
            m.d.sync += Cat(self.tx, waiting).eq(waiting)
        return m
