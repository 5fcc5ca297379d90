"""The unpacker, against a plain model that shifts bits out of one long number.

The model's results wait as many steps as the block's pipeline has stages. The properties called
"invariant" tie each stage to them, which makes the proof inductive.
"""

from amaranth import Cat, Const, Mux, Signal

from formal.codec import check_output, codec_bench, each_field
from formal.instances import FIELD
from formal.planted import Bug
from formal.runner import induction, prove, refute
from formal.streams import fires
from meds_hw.gateware.codec.unpack import Unpacker
from meds_hw.gateware.codec.widths import WORD, granule

MAX_PAIRS = (1 << 14) - 1
"""The longest job, which sets only the width of two counters."""


def check_stages(b, stages, valid, pairs, by_prime, unit):
    """Each of the block's stages holds the model's pair, its `excess` below the top."""
    for stage, present, pair in zip(stages, valid, pairs, strict=False):
        bits = (stage.bits << stage.excess * unit)[: len(stage.bits)]
        top = by_prime(lambda q, bits=bits: bits[-2 * q.bit_length() :])
        b.check("invariant stage", (stage.valid == present) & (~present | (top == pair)))


def unpacker_bench(field=FIELD):
    unpacker = Unpacker(field, max_pairs=MAX_PAIRS)
    b, dut, by_prime = codec_bench(unpacker, field)
    m, job, i, unit = b.m, unpacker.job, unpacker.i, granule(field)
    need = by_prime(lambda q: 2 * q.bit_length())
    stages, step = dut.stages, dut.step

    # The model: `count` bits in `stash`, and `left` pairs to read.
    stash, count = Signal(WORD, name="stash"), Signal(range(WORD), name="count")
    left = Signal.like(job.payload)
    pool = stash | Mux(fires(i), i.payload, 0) << count
    # The pairs that it has read wait in `pairs`, as long as the block's do in its stages.
    valid = Signal(len(stages) + 1)
    pairs = [Signal(2 * field.width, name=f"pair{index}") for index in range(len(valid))]

    def reduced(q):
        """The oldest pair, mod q."""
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
    with m.If(job.ready):  # A job starts at a whole byte.
        m.d.sync += [stash.eq(stash >> count[:3]), count[:3].eq(0)]
        m.d.sync += left.eq(Mux(job.valid, job.payload, 0))
    with m.If(unpacker.clear):
        m.d.sync += Cat(stash, count, left, valid).eq(0)

    working = advance & (left != 0)
    b.check("a word is read only when needed", i.ready == working & (count < need))
    b.check("a pair is read whenever it can be", step == working & (fires(i) | (count >= need)))
    b.check("a job follows the last pair", job.ready == (Cat(left, valid, unpacker.o.valid) == 0))

    check_stages(b, stages, valid, pairs, by_prime, unit)
    b.check("invariant count", dut.unread * unit == count)
    b.check("invariant stash", stash == (dut.window[-WORD:] << count)[WORD:])
    b.check("invariant active", dut.active == (left != 0))
    b.check("invariant left", (left == 0) | ((dut.count + left - 1)[: len(left)] == dut.total))
    b.cover("a job starts on kept bytes", fires(job) & (count >= need) & (job.payload != 0))
    b.cover("a pair spans two words", fires(i) & (count != 0))
    return b


@each_field
def test_the_unpacker_keeps_every_bit(field):
    prove(unpacker_bench(field), induction(2))


def test_an_unpacker_that_drops_the_bits_of_the_word_before_fails():
    bug = Bug(Unpacker, "Cat(window[WORD:], ", "Cat(window[WORD:] & 0, ")
    refute(unpacker_bench, bug, "keeps_order", induction(2))
