"""Uniform field elements from uniform words."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.widths import WORD, check_width
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.probes import expose
from meds_hw.gateware.select import select

CANDIDATE = 16


class Sampler(wiring.Component):
    """Rejection sampling: cuts each word of `i` into four 16-bit candidates, lowest first, keeps
    as many low bits as the prime has, and gives those that are below it to `o`, in order.

    It looks at two candidates per clock, so `o` carries a pair per clock apart from rejections,
    the first three cycles after its word. `i.ready` is a register. `clear` drops everything
    inside, and a word that is taken in the same cycle.
    """

    prime: Signal
    clear: Signal
    i: Any
    o: Any

    def __init__(self, field: Field) -> None:
        check_width(field, CANDIDATE)
        self._field = field
        super().__init__(
            {
                "prime": In(field.index),
                "clear": In(1),
                "i": In(stream.Signature(WORD)),
                "o": Out(stream.Signature(field.pair)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        primes = self._field.primes
        prime = Signal.like(self.prime, reset_less=True)
        m.d.sync += prime.eq(self.prime)

        word = Signal(WORD)
        has_word = Signal()
        upper = Signal(WORD // 2)
        has_upper = Signal()
        candidates = Signal(self._field.pair)
        accepted = Signal(2)
        single = Signal(self._field.width)
        has_single = Signal()

        m.d.comb += self.i.ready.eq(~has_word)
        with m.If(~has_word):
            m.d.sync += [word.eq(self.i.payload), has_word.eq(self.i.valid)]

        half = Signal.like(upper)
        m.d.comb += half.eq(Mux(has_upper, upper, word))
        with m.If(~self.o.valid | self.o.ready):
            m.d.sync += [upper.eq(word[len(upper) :]), has_upper.eq(has_word & ~has_upper)]
            with m.If(has_word & ~has_upper):
                m.d.sync += has_word.eq(0)
            for index in range(2):
                values = [half[CANDIDATE * index :][: q.bit_length()] for q in primes]
                below = [value < q for value, q in zip(values, primes, strict=True)]
                m.d.sync += [
                    candidates[index].eq(select(prime, values)),
                    accepted[index].eq((has_word | has_upper) & select(prime, below)),
                ]

            # Of `single` and the two candidates, the first two that count make a pair. If an odd
            # number count, the last of them waits in `single`.
            first, second = candidates
            m.d.sync += [
                self.o.payload[0].eq(Mux(has_single, single, first)),
                self.o.payload[1].eq(Mux(has_single & accepted[0], first, second)),
                self.o.valid.eq(Mux(has_single, accepted.any(), accepted.all())),
                has_single.eq(has_single ^ accepted.xor()),
            ]
            with m.If(accepted.any()):
                m.d.sync += single.eq(Mux(accepted[1], second, first))

        with m.If(self.clear):
            m.d.sync += Cat(has_word, has_upper, accepted, has_single, self.o.valid).eq(0)
        expose(self, prime_held=prime, word=word, has_word=has_word, upper=upper)
        expose(self, has_upper=has_upper, candidates=candidates, accepted=accepted)
        expose(self, single=single, has_single=has_single)
        return m
