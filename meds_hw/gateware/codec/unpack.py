"""Words into field elements."""

from typing import Any

from amaranth import Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.skid import SkidBuffer
from meds_hw.gateware.codec.widths import WORD, granule, pair_bits
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.select import select


def _reduced(value: Value, q: int) -> Value:
    """`value` mod q, for a value with as many bits as q."""
    excess_bits = ((1 << len(value)) - 1 - q).bit_length()
    return Mux(value >= q, (value - q)[:excess_bits], value)


class Unpacker(wiring.Component):
    """Cuts the byte string on `i` into elements, least significant bit first, each mod q.

    A `job` asks for that many pairs, which `o` gives at one per clock. The bits after them are
    skipped up to a byte boundary, and the rest of the word is kept for the next job. `job.ready`
    is high once every pair has been taken.

    `i.ready` is high only while the job cannot go on without another word, so no word is read
    ahead, and it depends on no input within a cycle. `clear` drops the job, its pairs and the
    kept bytes, and whatever is taken in the same cycle.
    """

    prime: Signal
    clear: Signal
    job: Any
    i: Any
    o: Any

    def __init__(self, field: Field, max_pairs: int) -> None:
        if max_pairs < 1:
            raise ValueError(f"max_pairs must be at least 1, not {max_pairs}")
        self._field = field
        super().__init__(
            {
                "prime": In(field.index),
                "clear": In(1),
                "job": In(stream.Signature(range(max_pairs + 1))),
                "i": In(stream.Signature(WORD)),
                "o": Out(stream.Signature(field.pair)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        field, unit = self._field, granule(self._field)
        m.submodules.output = output = ResetInserter(self.clear)(SkidBuffer(field.pair))
        wiring.connect(m, output.o, wiring.flipped(self.o))
        advance = output.i.ready
        prime = Signal.like(self.prime, reset_less=True)
        m.d.sync += prime.eq(self.prime)

        # The newest word, below it the end of the one before, and the granules left on top.
        window = Signal(2 * field.width + WORD)
        unread = Signal(range(WORD // unit))
        remaining = Signal.like(self.job.payload)
        active = Signal()

        after = Signal(len(unread) + 1)
        m.d.comb += after.eq(unread - select(prime, [bits // unit for bits in pair_bits(field)]))
        short = after[-1]
        step = Signal()
        m.d.comb += [
            self.i.ready.eq(advance & active & short),
            step.eq(advance & active & (~short | self.i.valid)),
        ]
        with m.If(self.i.valid & self.i.ready):
            m.d.sync += window.eq(Cat(window[WORD:], self.i.payload))
        with m.If(step):
            m.d.sync += [unread.eq(after), remaining.eq(remaining - 1), active.eq(remaining != 1)]
        with m.If(self.job.ready):
            m.d.sync += [
                unread.eq(unread & -(8 // unit)),
                remaining.eq(self.job.payload),
                active.eq(self.job.valid & (self.job.payload != 0)),
            ]

        # The pair just read ends `unread` granules below the top. Each stage drops some of those,
        # by a four-way choice, and keeps only the bits that can still belong to the pair.
        valid = [Signal(name="valid")]
        bits, excess = window, unread
        with m.If(advance):
            m.d.sync += valid[0].eq(step)
            while len(excess):
                rest, digit = excess[:-2], excess[-2:]
                stride = unit << len(rest)
                kept = Signal(2 * field.width + stride - unit, reset_less=True)
                tops = [len(bits) - stride * choice for choice in range(1 << len(digit))]
                excess = Signal(len(rest), reset_less=True)
                valid.append(Signal(name="valid"))
                m.d.sync += [
                    kept.eq(select(digit, [bits[top - len(kept) : top] for top in tops])),
                    excess.eq(rest),
                    valid[-1].eq(valid[-2]),
                ]
                bits = kept

            m.d.sync += output.i.valid.eq(valid[-1])
            for index, element in enumerate(output.i.payload):
                values = [
                    _reduced(bits[-2 * q.bit_length() :].word_select(index, q.bit_length()), q)
                    for q in field.primes
                ]
                m.d.sync += element.eq(select(prime, values))

        busy = Cat(active, *valid, output.i.valid)
        m.d.comb += self.job.ready.eq(~busy.any() & ~self.o.valid)
        with m.If(self.clear):
            m.d.sync += [busy.eq(0), unread.eq(0)]
        return m
