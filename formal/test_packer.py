"""The packer, against a plain model that shifts bits into one long number.

The model's beats wait as many steps as the block's pipeline has stages. The properties called
"invariant" tie each stage to them, which makes the proof inductive.
"""

from math import gcd

from amaranth import Cat, Const, Mux, Signal
from amaranth.lib import data

from formal.codec import check_output, codec_bench, each_field
from formal.instances import FIELD
from formal.planted import Bug
from formal.runner import induction, prove, refute
from formal.streams import fires
from meds_hw.gateware.codec.pack import Packer
from meds_hw.gateware.codec.widths import WORD, granule

BYTES = WORD // 8
BEAT = data.StructLayout({"valid": 1, "data": WORD, "bits": range(WORD + 1), "align": 1, "last": 1})
"""What the model takes from either input: the low `bits` of `data`."""
STEP = data.StructLayout(
    {
        "valid": 1,
        "data": WORD,
        "emit": 1,  # A word leaves, with `last` and `size`.
        "last": 1,
        "size": range(BYTES + 1),
        "fill": range(WORD),  # The bits in the word afterwards.
        "spills": 1,  # The string has ended past this word, so another is to follow.
    }
)


def pack_step(m, fill, spilt, beat):
    """With `fill` bits in its word, the model takes a beat, or sends what the last `spilt`."""
    step = Signal(STEP)
    total = fill + Mux(spilt, 0, beat.bits)
    end = Mux(beat.align & ~spilt, (total + 7) >> 3 << 3, total)
    ending = spilt | beat.valid & beat.last
    m.d.comb += [
        step.valid.eq(beat.valid | spilt),
        step.data.eq(Mux(spilt, 0, beat.data)),
        step.emit.eq(ending | (end >= WORD)),
        step.last.eq(ending & (end <= WORD)),
        step.size.eq(Mux(step.last, end >> 3, BYTES)),
        step.fill.eq(Mux(step.valid, Mux(step.last, 0, end), fill)),
        step.spills.eq(ending & (end > WORD)),
    ]
    return step


def whole_bytes(bits):
    return bits[:3] == 0


def packed(pairs, by_prime):
    return by_prime(lambda q: Cat(x[: q.bit_length()] for pair in pairs for x in pair))


def beat_taken(b, packer, by_prime):
    """What enters in this cycle, as a `BEAT`."""
    m, elements, string = b.m, packer.elements.payload, packer.bytes.payload
    taken, width = Signal(BEAT), by_prime(int.bit_length)
    with m.If(fires(packer.elements)):
        both, first = packed(elements.pairs, by_prime), packed(elements.pairs[:1], by_prime)
        m.d.comb += [
            taken.valid.eq(1),
            taken.data.eq(Mux(elements.both, both, first)),
            taken.bits.eq(Mux(elements.both, width << 2, width << 1)),
            taken.align.eq(elements.align),
        ]
    with m.Elif(fires(packer.bytes)):
        bits = Mux(string.last, string.size << 3, WORD)
        m.d.comb += [taken.valid.eq(1), taken.data.eq(string.data), taken.bits.eq(bits)]
        m.d.comb += taken.last.eq(string.last)
        b.assume(
            f"a beat has at most {BYTES} bytes, and zeros above them",
            (string.size <= BYTES) & (string.data >> bits == 0),
        )
    b.check("one input at a time", ~(fires(packer.elements) & fires(packer.bytes)))
    return taken


class Model:
    """Queues each beat `taken` in `beats`, newest first, and joins the oldest to its `word`.

    That has `fill` bits. When a word is `due`, it must come out of the packer.
    """

    def __init__(self, b, dut, taken):
        m, result = b.m, Signal.like(dut.o.payload)
        self.beats = beats = [Signal(BEAT, name=f"beat{k}") for k in range(1 + len(dut.stages))]
        self.word, self.fill = Signal(WORD), Signal(range(WORD))
        self.spilt, self.due = Signal(), Signal()
        self.advance = check_output(b, dut, dut.o, self.due, result.as_value())

        step = pack_step(m, self.fill, self.spilt, beats[-1])
        joined = self.word | step.data << self.fill
        with m.If(self.advance):
            m.d.sync += [
                *(later.eq(beat) for later, beat in zip(beats, [taken, *beats], strict=False)),
                self.fill.eq(step.fill),
                self.spilt.eq(step.spills),
                self.due.eq(step.valid & step.emit),
                result.data.eq(joined),
                result.size.eq(step.size),
                result.last.eq(step.last),
            ]
            with m.If(step.valid):
                m.d.sync += self.word.eq(Mux(step.emit, joined[WORD:], joined))


def check_stages(b, dut, model, by_prime, unit):
    """Run the model ahead through the beats in flight, and find each in its stage of the packer.

    The packer counts bits in granules of `unit`. Gives the model's `fill` and `spilt` as they will
    be when it meets the newest beat, and its step with that.
    """
    first = Mux(dut.beat.is_bytes, dut.beat.data, packed(dut.beat.pairs, by_prime))
    stages = [(first, dut.place), *dut.stages]
    # By each stage, so many low bits of `start` have been applied to the rotation.
    start_bits = len(dut.place.start)
    applied = [0, *range(start_bits % 2, start_bits + 1, 2)]
    # The chosen prime's pairs keep `fill` to multiples of this plus one.
    off_grid = by_prime(lambda q: gcd(8, 2 * q.bit_length()) - 1)

    after = model.fill, model.spilt
    for beat, (value, place), low in reversed([*zip(model.beats, stages, applied, strict=True)]):
        fill, spilt = after
        step = pack_step(b.m, fill, spilt, beat)
        b.check("invariant slot", (place.valid == step.valid) & ~(spilt & beat.valid))
        b.check("invariant fill", (fill | step.fill) & off_grid == 0)
        b.check("invariant tail", ~spilt | whole_bytes(fill) & (fill != 0))
        with b.m.If(beat.valid):
            b.check("invariant padding", ~beat.align | (beat.bits <= WORD - 8))
            b.check("invariant length", (beat.bits <= WORD) & (beat.data >> beat.bits == 0))
            b.check("invariant end", ~beat.last | whole_bytes(fill | beat.bits) & ~beat.align)
        with b.m.If(step.valid):
            turned = step.data << (fill & (unit << low) - 1)
            b.check("invariant rotation", value == turned[:WORD] | turned[WORD:])
            b.check("invariant start", place.start * unit == fill)
            same = [place[name] == step[name] for name in ("emit", "last", "size")]
            b.check("invariant place", Cat(same).all())
        b.cover("a last beat spills", step.spills)
        after = step.fill, step.spills
    return fill, spilt, step


def packer_bench(field=FIELD):
    packer, unit = Packer(field), granule(field)
    b, dut, by_prime = codec_bench(packer, field)
    model = Model(b, dut, beat_taken(b, packer, by_prime))
    word = Mux(dut.fresh, dut.wrapped, dut.output.i.payload.data)
    b.check("invariant word", model.word == word & ~(Const(-1, WORD) << model.fill))

    newest = model.beats[0]
    fill, spilt, step = check_stages(b, dut, model, by_prime, unit)
    b.check("invariant offset", dut.offset * unit == fill)
    with b.m.If(step.valid):
        b.check("invariant last", dut.last == spilt | newest.last)
        b.check("invariant sum", step.last | ((dut.end * unit)[: len(fill)] == step.fill))
        b.check("invariant bytes", ~dut.beat.is_bytes | whole_bytes(fill))
    b.assume("bytes start at a byte boundary", ~fires(packer.bytes) | whole_bytes(step.fill))

    flushing = spilt | newest.valid & newest.last
    b.check("ready unless stalled or flushing", packer.elements.ready == model.advance & ~flushing)
    b.check(
        "bytes wait only for elements",
        packer.bytes.ready == packer.elements.ready & ~packer.elements.valid,
    )
    staged = [place.valid for _, place in dut.stages]
    in_flight = Cat(dut.place.valid, *staged, model.due, packer.o.valid)
    b.check("idle is true", packer.idle == ~in_flight.any())
    b.cover("padding", newest.valid & newest.align & (step.fill != fill) & (fill != 0))
    return b


@each_field
def test_the_packer_keeps_every_bit(field):
    prove(packer_bench(field), induction(2))


def test_a_packer_that_loses_the_wrapped_bits_fails():
    bug = Bug(Packer, "wrapped.eq(rotated)", "wrapped.eq(rotated[:40])")
    refute(packer_bench, bug, "keeps_order", induction(2))
