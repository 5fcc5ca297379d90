"""Finding the largest point of a Hadamard transform."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codes.reed_muller.code import BYTE, LENGTH
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.probes import expose


class Peak(wiring.Component):
    """Takes a `Hadamard`'s `halves`, with a `phase` that counts up from 0.

    `latency` cycles after the last phase, `byte` is the index of the first point of the greatest
    magnitude, plus 128 if that point is positive.
    """

    halves: Any
    phase: Signal
    byte: Signal

    def __init__(self, halves: data.ArrayLayout) -> None:
        self.latency = 3 + (halves.length - 1).bit_length()
        phase = range(LENGTH // halves.length)
        super().__init__({"halves": In(halves), "phase": In(phase), "byte": Out(BYTE)})

    def elaborate(self, platform: Any) -> Module:
        m, halves = Module(), list(self.halves)
        # An entrant is a magnitude, and what is known so far of the byte that it stands for.
        entrants = [_larger_point(m, *pair) for pair in zip(halves[::2], halves[1::2], strict=True)]
        expose(self, magnitudes=[magnitude for magnitude, _ in entrants])
        while len(entrants) > 1:
            pairs = zip(entrants[::2], entrants[1::2], strict=True)
            entrants = [_winner(m, *pair) for pair in pairs]

        ((magnitude, label),) = entrants
        phase = delayed(m, self.phase, self.latency - 2)
        is_first, phase = delayed(m, phase == 0), delayed(m, phase)
        best = Signal.like(magnitude, reset_less=False)
        with m.If(is_first | (magnitude > best)):
            m.d.sync += [best.eq(magnitude), self.byte.eq(Cat(label[1:], phase, label[0]))]
        return m


def _larger_point(m: Module, x: Value, y: Value) -> tuple[Value, Value]:
    """Of x + y and x − y, with one adder: it is the difference if their signs are opposite."""
    opposite = delayed(m, (x[-1] ^ y[-1]) & x.any() & y.any())
    x, y = delayed(m, x), delayed(m, y)
    point = delayed(m, _plus_or_minus(x, y, opposite))
    negative = point[-1]
    magnitude = (point[:-1] ^ negative.replicate(len(x))) + negative
    return delayed(m, magnitude[:-1]), delayed(m, Cat(~negative, delayed(m, opposite)))


def _plus_or_minus(x: Value, y: Value, minus: Value) -> Value:
    """An extra bit at the bottom brings the carry in."""
    y = y ^ minus.replicate(len(y))
    return (Cat(minus, x).as_signed() + Cat(minus, y[: len(x)]).as_signed())[1:].as_signed()


def _winner(m: Module, low: tuple[Value, Value], high: tuple[Value, Value]) -> tuple[Value, Value]:
    higher = high[0] > low[0]
    magnitude, label = (Mux(higher, new, old) for old, new in zip(low, high, strict=True))
    return delayed(m, magnitude), delayed(m, Cat(label, higher))
