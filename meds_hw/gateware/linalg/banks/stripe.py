"""A few neighbouring elements of every word, in all the banks."""

from collections.abc import Sequence
from functools import reduce
from operator import xor
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.field.binary import TERMS_PER_LUT, multiples
from meds_hw.gateware.layers import lut_layer
from meds_hw.gateware.linalg.banks.geometry import BankGeometry
from meds_hw.gateware.probes import expose
from meds_hw.gateware.select import select


class Stripe(wiring.Component):
    """A `BankArray`'s stripe number `index`. `word` and `picked` follow `step` by a cycle.

    Inside, a word is kept in *planes*: bit 0 of every element, then bit 1, and so on.
    """

    step: Any
    feed: Signal
    word: Signal
    picked: Signal

    def __init__(self, geometry: BankGeometry, index: int) -> None:
        self._geometry, self._index = geometry, index
        bits = geometry.stripe * geometry.field.width
        super().__init__(
            {
                "step": In(geometry.step),
                "feed": In(bits),
                "word": Out(bits),
                "picked": Out(geometry.scalars.size),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, g, step = Module(), self._geometry, self.step
        width, place_bits = g.field.width, g.stripe.bit_length() - 1
        place, is_here = step.row[:place_bits], step.row[place_bits:] == self._index
        latches = [
            Signal(len(self.feed), name=f"latch{k}", reset_less=True) for k in range(g.banks)
        ]

        reused = Mux(step.reuses, select(step.bank, latches), 0)
        mark = Cat(step.marks & is_here & (place == each) for each in range(g.stripe))
        x = delayed(m, _transposed(self.feed, width) ^ reused ^ mark)
        picks = Cat(plane.bit_select(place, 1) for each in latches for plane in self._planes(each))
        m.d.comb += [
            self.word.eq(_transposed(x, g.stripe)),
            self.picked.eq(delayed(m, Mux(is_here, picks, 0))),
        ]

        terms = [self._terms(x, delayed(m, multiples(g.field, each))) for each in step.scalars]
        firsts = lut_layer(m, "terms", [reduce(xor, each[:TERMS_PER_LUT]) for each in terms])
        memories = [
            self._accumulate(m, bank, [firsts[bank], *terms[bank][TERMS_PER_LUT:]], latch)
            for bank, latch in enumerate(latches)
        ]
        expose(self, latches=latches, memories=memories)
        return m

    def _planes(self, word: Value) -> list[Value]:
        g = self._geometry
        return [word.word_select(bit, g.stripe) for bit in range(g.field.width)]

    def _terms(self, x: Value, scalar_multiples: Value) -> list[Value]:
        """What each plane of x adds to the product."""
        width = self._geometry.field.width
        return [
            Cat(Mux(bit, plane, 0) for bit in scalar_multiples.word_select(index, width))
            for index, plane in enumerate(self._planes(x))
        ]

    def _accumulate(self, m: Module, bank: int, terms: Sequence[Value], latch: Signal) -> Any:
        """A bank reads, adds and writes in one cycle, in a module that has its own controls."""
        m.submodules[f"bank{bank}"] = inner = Module()
        inner.submodules.words = words = memory.Memory(
            shape=len(latch),
            depth=self._geometry.depth,
            init=[],
            attrs={"ram_style": "distributed"},
        )
        read, write = words.read_port(domain="comb"), words.write_port()
        address = delayed(inner, self.step.address)
        total = reduce(xor, terms, Mux(delayed(inner, self.step.overwrites), 0, read.data))
        inner.d.comb += [read.addr.eq(address), write.addr.eq(address)]
        inner.d.comb += [write.en.eq(1), write.data.eq(total)]
        with inner.If(delayed(inner, self.step.latches)):
            inner.d.sync += latch.eq(write.data)
        return words


def _transposed(bits: Value, columns: int) -> Value:
    """The bits of a matrix by columns, given them by rows."""
    return Cat(bits[column::columns] for column in range(columns))
