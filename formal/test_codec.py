"""The sampler, the packer and the unpacker, at full width and with the prime chosen at run time.

The packer and the unpacker are compared with plain models that shift bits in and out of one long
number. A model's results wait as many steps as the block's pipeline has stages. The properties
called "invariant" tie each stage to them, which makes the proofs inductive.
"""

from math import gcd

import pytest
from amaranth import Array, Cat, Const, Mux, Signal, Value
from amaranth.lib import data

from formal.bench import Bench
from formal.planted import planted
from formal.runner import induction, prove, refute
from formal.sequences import check_sequence
from formal.streams import check_streams, fires, stream_ports
from meds_hw.gateware.codec.pack import Packer
from meds_hw.gateware.codec.sampler import Sampler
from meds_hw.gateware.codec.unpack import Unpacker
from meds_hw.gateware.codec.widths import granule
from meds_hw.gateware.field.field import Field

BOTH = Field((4093, 2039))
each_field = pytest.mark.parametrize(
    "field", [BOTH, pytest.param(Field((4093,)), marks=pytest.mark.slow)], ids=["both", "4093"]
)


def start(block, field):
    """A bench with a prime that is chosen once, and a way to pick `option(q)` by it."""
    b = Bench()
    dut = b.add(block)
    prime = b.constant(field.index, "prime")
    b.m.d.comb += block.prime.eq(prime)
    with b.m.If(b.past(Const(1))):
        b.check("invariant prime", dut["prime"] == prime)
    with b.m.Else():
        offers = Cat(port.valid for _, port, is_output in stream_ports(block) if not is_output)
        b.assume("the prime comes a cycle ahead", offers == 0)
    check_streams(b, block, unless=getattr(block, "clear", 0))
    b.cover("the last prime is used", (prime == field.index[-1]) & fires(block.o))
    return b, dut, lambda option: Value.cast(Array(map(option, field.primes))[prime])


def check_output(b, dut, o, due, value, clear=0):
    """Each `value` that is `due` goes through the skid buffer to `o`. Gives `advance`."""
    skid, empty = dut["output"], dut["output.empty"]
    held = [(o.valid, o.payload), (~empty, dut["output.spare"])]
    entering, leaving = [(due & skid.i.ready, value)], [(fires(o), o.payload)]
    check_sequence(b, "output", entering, held, leaving, clear=clear)
    b.check(
        "invariant output", (skid.i.valid == due) & (~due | (value == skid.i.payload.as_value()))
    )
    b.check("only a stall stops it", skid.i.ready | o.valid & ~b.past(o.ready))
    return skid.i.ready


def sampler_bench(field=BOTH):
    sampler = Sampler(field)
    b, dut, by_prime = start(sampler, field)
    i, o, q = sampler.i, sampler.o, by_prime(lambda q: q)
    mask = by_prime(lambda q: (1 << q.bit_length()) - 1)

    def sample(present, word):
        values = [word[at : at + 16] & mask for at in range(0, len(word), 16)]
        return [(present & (value < q), value) for value in values]

    held = [
        *((o.valid, element) for element in o.payload),
        (dut["has_single"], dut["single"]),
        *zip(dut["accepted"], dut["candidates"], strict=True),
        *sample(dut["has_upper"], dut["upper"]),
        *sample(dut["has_word"], dut["word"]),
    ]
    entering = sample(fires(i), i.payload)
    leaving = [(fires(o), element) for element in o.payload]
    inside = check_sequence(b, "elements", entering, held, leaving, clear=sampler.clear)

    # Unless a word enters or a pair waits, every cycle shortens this list.
    work = dut["has_word"] * 4 + dut["has_upper"] * 2 + dut["accepted"].any()
    resting = ~o.valid & ~fires(i)
    b.check("it works off what it holds", ~b.past(resting & (work != 0)) | (work < b.past(work)))
    b.check("one element at most is left", o.valid | (work != 0) | (inside <= 1) & i.ready)
    b.cover("a rejection", fires(i) & ~entering[1][0] & dut["has_single"])
    return b


BEAT = data.StructLayout({"valid": 1, "data": 64, "bits": 7, "align": 1, "last": 1})


def pack_step(m, fill, owed, beat):
    """The model meets a beat, with `fill` bits in its word, or sends the word that is `owed`."""
    names = {"valid": 1, "data": 64, "emit": 1, "last": 1, "size": 4, "fill": 6, "owed": 1}
    step = Signal(data.StructLayout(names))
    total = fill + Mux(owed, 0, beat.bits)
    end = Mux(beat.align & ~owed, (total + 7) >> 3 << 3, total)
    ending = owed | beat.valid & beat.last
    m.d.comb += [
        step.valid.eq(beat.valid | owed),
        step.data.eq(Mux(owed, 0, beat.data)),
        step.emit.eq(ending | (end >= 64)),
        step.last.eq(ending & (end <= 64)),
        step.size.eq(Mux(step.last, end >> 3, 8)),
        step.fill.eq(Mux(step.valid, Mux(step.last, 0, end), fill)),
        step.owed.eq(ending & (end > 64)),
    ]
    return step


def packer_bench(field=BOTH):
    packer = Packer(field)
    b, dut, by_prime = start(packer, field)
    m, elements, string, unit = b.m, packer.elements.payload, packer.bytes.payload, granule(field)
    width = by_prime(int.bit_length)

    def packed(pairs):
        return by_prime(lambda q: Cat(x[: q.bit_length()] for pair in pairs for x in pair))

    taken = Signal(BEAT)
    with m.If(fires(packer.elements)):
        m.d.comb += [
            taken.valid.eq(1),
            taken.data.eq(Mux(elements.both, packed(elements.pairs), packed(elements.pairs[:1]))),
            taken.bits.eq(Mux(elements.both, width << 2, width << 1)),
            taken.align.eq(elements.align),
        ]
    with m.Elif(fires(packer.bytes)):
        bits = Mux(string.last, string.size << 3, 64)
        m.d.comb += [taken.valid.eq(1), taken.data.eq(string.data), taken.bits.eq(bits)]
        m.d.comb += taken.last.eq(string.last)
        b.assume("bytes are well formed", (string.size <= 8) & (string.data >> bits == 0))
    b.check("one input at a time", ~(fires(packer.elements) & fires(packer.bytes)))

    # The model, at the far end of the pipeline.
    places = [dut["place"], *(place for _, place in dut["stages"])]
    beats = [Signal(BEAT, name=f"beat{index}") for index in range(len(places))]
    word, fill = Signal(64, name="word"), Signal(6, name="fill")
    owed, due = Signal(name="owed"), Signal(name="due")
    result = Signal.like(packer.o.payload)
    advance = check_output(b, dut, packer.o, due, result.as_value())
    step = pack_step(m, fill, owed, beats[-1])
    joined = word | step.data << fill
    with m.If(advance):
        m.d.sync += [later.eq(beat) for later, beat in zip(beats, [taken, *beats], strict=False)]
        m.d.sync += [fill.eq(step.fill), owed.eq(step.owed), due.eq(step.valid & step.emit)]
        m.d.sync += [result.data.eq(joined), result.size.eq(step.size), result.last.eq(step.last)]
        with m.If(step.valid):
            m.d.sync += word.eq(Mux(step.emit, joined[64:], joined))

    mine = Mux(dut["fresh"], dut["wrapped"], dut["output"].i.payload.data)
    b.check("invariant word", word == mine & ~(Const(-1, 64) << fill))

    # Run the model ahead through the beats in flight, oldest first.
    beat = dut["beat"]
    fraction = by_prime(lambda q: gcd(8, 2 * q.bit_length()) - 1)
    first = Mux(beat.is_bytes, beat.data, packed(beat.pairs))
    values = [first, *(value for value, _ in dut["stages"])]
    start_bits = len(places[0].start)
    applied = [0, *range(start_bits % 2, start_bits + 1, 2)]
    for ideal, place, value, low in reversed([*zip(beats, places, values, applied, strict=True)]):
        step = pack_step(m, fill, owed, ideal)
        b.check("invariant slot", (place.valid == step.valid) & ~(owed & ideal.valid))
        b.check("invariant fill", fill & fraction == 0)
        b.check("invariant tail", ~owed | (fill[:3] == 0) & (fill != 0))
        with m.If(ideal.valid):
            b.check("invariant padding", ~ideal.align | (ideal.bits <= 56))
            b.check("invariant length", (ideal.bits <= 64) & (ideal.data >> ideal.bits == 0))
            b.check(
                "invariant end", ~ideal.last | (Cat(fill[:3], ideal.bits[:3], ideal.align) == 0)
            )
        with m.If(step.valid):
            turned = step.data << (fill & (unit << low) - 1)
            b.check("invariant rotation", value == turned[:64] | turned[64:])
            b.check("invariant start", place.start * unit == fill)
            same = [place[name] == step[name] for name in ("emit", "last", "size")]
            b.check("invariant place", Cat(same).all())
        b.cover("a last beat spills", step.owed)
        fill, owed, before = step.fill, step.owed, (fill, owed)

    offset, was_owed = before
    b.check("invariant offset", dut["offset"] * unit == offset)
    b.check("invariant next", fill & fraction == 0)
    with m.If(step.valid):
        b.check("invariant last", dut["last"] == was_owed | ideal.last)
        b.check("invariant sum", step.last | ((dut["end"] * unit)[:6] == fill))
        b.check("invariant bytes", ~beat.is_bytes | (offset[:3] == 0))
    b.assume("bytes start at a byte", ~fires(packer.bytes) | (fill[:3] == 0))

    flushing = was_owed | ideal.valid & ideal.last
    b.check("ready unless stalled or flushing", packer.elements.ready == advance & ~flushing)
    b.check(
        "bytes wait only for elements",
        packer.bytes.ready == packer.elements.ready & ~packer.elements.valid,
    )
    in_flight = Cat(*(place.valid for place in places), due, packer.o.valid)
    b.check("idle is true", packer.idle == ~in_flight.any())
    b.cover("padding", ideal.valid & ideal.align & (fill != offset) & (offset != 0))
    return b


def unpacker_bench(field=BOTH):
    unpacker = Unpacker(field, max_pairs=13_500)
    b, dut, by_prime = start(unpacker, field)
    m, job, i, unit = b.m, unpacker.job, unpacker.i, granule(field)
    need = by_prime(lambda q: 2 * q.bit_length())
    stages, step = dut["stages"], dut["step"]

    # The model: `count` bits in `stash`, and `left` pairs to read.
    stash, count = Signal(64, name="stash"), Signal(6, name="count")
    left = Signal.like(job.payload)
    pool = stash | Mux(fires(i), i.payload, 0) << count
    valid = Signal(len(stages) + 1)
    pairs = [Signal(2 * field.width, name=f"pair{index}") for index in range(len(valid))]

    def reduced(q):
        halves = [pairs[-1].word_select(index, q.bit_length()) for index in range(2)]
        return Cat((Mux(x >= q, x - q, x) | Const(0, field.width))[: field.width] for x in halves)

    advance = check_output(b, dut, unpacker.o, valid[-1], by_prime(reduced), unpacker.clear)
    with m.If(advance):
        read = by_prime(lambda q: pool[: 2 * q.bit_length()])
        m.d.sync += [later.eq(pair) for later, pair in zip(pairs, [read, *pairs], strict=False)]
        m.d.sync += valid.eq(Cat(step, valid))
    with m.If(step):
        rest = by_prime(lambda q: pool[2 * q.bit_length() :])
        m.d.sync += [stash.eq(rest), count.eq(count - need), left.eq(left - 1)]
    with m.If(job.ready):
        m.d.sync += [stash.eq(stash >> count[:3]), count[:3].eq(0)]
        m.d.sync += left.eq(Mux(job.valid, job.payload, 0))
    with m.If(unpacker.clear):
        m.d.sync += Cat(stash, count, left, valid).eq(0)

    working = advance & (left != 0)
    b.check("a word is read only when needed", i.ready == working & (count < need))
    b.check("a pair is read whenever it can be", step == working & (fires(i) | (count >= need)))
    b.check("a job follows the last pair", job.ready == (Cat(left, valid, unpacker.o.valid) == 0))

    b.check("invariant count", dut["unread"] * unit == count)
    b.check("invariant stash", stash == (dut["window"][-64:] << count)[64:])
    b.check("invariant active", dut["active"] == (left != 0))
    b.check(
        "invariant left", (left == 0) | ((dut["count"] + left - 1)[: len(left)] == dut["total"])
    )
    for stage, present, pair in zip(stages, valid, pairs, strict=False):
        bits = (stage.bits << stage.excess * unit)[: len(stage.bits)]
        top = by_prime(lambda q, bits=bits: bits[-2 * q.bit_length() :])
        b.check("invariant stage", (stage.valid == present) & (~present | (top == pair)))
    b.cover("a job starts on kept bytes", fires(job) & (count >= need) & (job.payload != 0))
    b.cover("a pair spans two words", fires(i) & (count != 0))
    return b


@each_field
def test_the_sampler_passes_exactly_the_words_below_q(field):
    prove(sampler_bench(field), induction(2))


@each_field
def test_the_packer_keeps_every_bit(field):
    prove(packer_bench(field), induction(2))


@each_field
def test_the_unpacker_keeps_every_bit(field):
    prove(unpacker_bench(field), induction(2))


def test_a_sampler_that_passes_q_itself_fails():
    with planted(Sampler, "value < q", "value <= q"):
        refute(sampler_bench(), "invents_nothing|keeps_order")


def test_a_packer_that_loses_the_wrapped_bits_fails():
    with planted(Packer, "wrapped.eq(rotated)", "wrapped.eq(rotated[:40])"):
        refute(packer_bench(), "keeps_order")


def test_an_unpacker_that_drops_the_bits_of_the_word_before_fails():
    with planted(Unpacker, "Cat(window[WORD:], ", "Cat(window[WORD:] & 0, "):
        refute(unpacker_bench(), "keeps_order")
