"""Words into field elements."""

from typing import Any, NamedTuple

from amaranth import Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.skid import SkidBuffer
from meds_hw.gateware.codec.widths import WORD, check_width, granule, pair_bits
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.probes import expose
from meds_hw.gateware.select import select


class _Stage(NamedTuple):
    """If `valid`, a pair ends `excess` granules below the top of `bits`."""

    valid: Signal
    bits: Signal
    excess: Signal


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
        check_width(field, WORD // 2)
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
        total = Signal.like(self.job.payload)
        count = Signal.like(total, reset_less=True)
        active = Signal()

        lengths = [bits // unit for bits in pair_bits(field)]
        short = select(prime, [unread < length for length in lengths])
        step = Signal()
        m.d.comb += [
            self.i.ready.eq(advance & active & short),
            step.eq(advance & active & (~short | self.i.valid)),
        ]
        with m.If(self.i.valid & self.i.ready):
            m.d.sync += window.eq(Cat(window[WORD:], self.i.payload))
        with m.If(step):
            m.d.sync += [
                unread.eq(unread - select(prime, lengths)),
                count.eq(count + 1),
                active.eq(count != total),
            ]
        with m.If(self.job.ready):
            m.d.sync += [
                unread.eq(unread & -(8 // unit)),
                total.eq(self.job.payload),
                count.eq(1),
                active.eq(self.job.valid & (self.job.payload != 0)),
            ]

        stepped = Signal()
        with m.If(advance):
            m.d.sync += stepped.eq(step)
            stages = [_Stage(stepped, window, unread)]
            while len(stages[-1].excess):
                stages.append(self._narrow(m, stages[-1]))

            m.d.sync += output.i.valid.eq(stages[-1].valid)
            widths = [q.bit_length() for q in field.primes]
            for index, element in enumerate(output.i.payload):
                values = [
                    stages[-1].bits[-2 * width :].word_select(index, width) for width in widths
                ]
                m.d.sync += element.eq(select(prime, list(map(_reduced, values, field.primes))))

        busy = Cat(active, *(stage.valid for stage in stages), output.i.valid)
        m.d.comb += self.job.ready.eq(~busy.any() & ~self.o.valid)
        with m.If(self.clear):
            m.d.sync += [busy.eq(0), unread.eq(0)]
        expose(self, prime_held=prime, output=output, stages=stages, step=step, window=window)
        expose(self, unread=unread, active=active, count=count, total=total)
        return m

    def _narrow(self, m: Module, stage: _Stage) -> _Stage:
        """Drop part of the excess, by a four-way choice, and keep what can belong to the pair."""
        unit = granule(self._field)
        rest, digit = stage.excess[:-2], stage.excess[-2:]
        stride = unit << len(rest)
        tops = [len(stage.bits) - stride * choice for choice in range(1 << len(digit))]

        valid = Signal()
        bits = Signal(2 * self._field.width + stride - unit, reset_less=True)
        excess = Signal(len(rest), reset_less=True)
        m.d.sync += [
            valid.eq(stage.valid),
            bits.eq(select(digit, [stage.bits[top - len(bits) : top] for top in tops])),
            excess.eq(rest),
        ]
        return _Stage(valid, bits, excess)
