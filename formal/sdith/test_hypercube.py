"""A `Hypercube`'s rows hold the sums that they should, and those make the parties."""

from functools import partial

import numpy as np
import pytest
from amaranth import Cat, Module, Mux, Signal

from formal.bench import Bench
from formal.memories import watch
from formal.planted import Bug
from formal.runner import bit_induction, prove, refute, split_induction
from formal.streams import fires, stays_ready
from formal.tiers import quick_only
from meds_hw.gateware.field.bytewise import ByteSums
from meds_hw.gateware.linalg.hypercube import ASIDE_WORDS, MIN_WORDS, Cube, Hypercube
from meds_hw.gateware.sdith.shares.lengths import cube_of
from meds_hw.gateware.storage.ram import Ram
from meds_hw.schemes.sdith.conventions import PRIME_ORDER
from meds_hw.schemes.sdith.sets import MAX_DEPTH, SDITH_L1_GF251, SDITH_L5_GF256

CUBES = {
    "shortest": Cube(3, MIN_WORDS, PRIME_ORDER),
    "compact": cube_of(SDITH_L1_GF251, lanes=1),
    "fast": cube_of(SDITH_L5_GF256, lanes=2),
}
SUM_CYCLES, ROW_CYCLES = 4, 6
"""From a word on `i` to the cycles that write its running sum and its row."""
METHOD = split_induction(2 * ROW_CYCLES)


def plus(a, b, prime):
    return Mux(a + b >= prime, a + b - prime, a + b)[:8] if prime else a ^ b


def bytes_bench():
    b = Bench()
    x, y, modular = (b.past(b.any(bits)) for bits in (8, 8, 1))
    b.m.submodules.sums = m = Module()
    sums = ByteSums(m, PRIME_ORDER, modular)
    total, difference, reduced = sums.add(x, y), sums.subtract(x, y), sums.reduced(x)
    with b.m.If(~modular):
        b.check("without a modulus all is XOR", (total == x ^ y) & (difference == x ^ y))
    with b.m.Elif((x < PRIME_ORDER) & (y < PRIME_ORDER)):
        b.check("the sum is right", total == plus(x, y, PRIME_ORDER))
        undone = plus(difference, y, PRIME_ORDER)
        b.check("the difference is right", (difference < PRIME_ORDER) & (undone == x))
    b.check("any byte is reduced", reduced == Mux(modular, plus(x, 0, PRIME_ORDER), x))
    b.cover("a sum wraps", modular & (x + y == PRIME_ORDER))
    return b


def test_bytes():
    prove(bytes_bench(), bit_induction(1))


def test_a_borrow_of_the_wrong_size_fails():
    bug = Bug(ByteSums, "-self.prime & _ONES", "~self.prime & _ONES")
    refute(bytes_bench, bug, "difference_is_right", bit_induction(1))


class Walk:
    """Where a job is: at which `word` of which vector. It is `feeding` until the last is in."""

    def __init__(self, b, dut, cube):
        m, i, last = b.m, dut.i, (1 << cube.dimensions) - 1
        self.feeding, self.closing = feeding, closing = Signal(), Signal()
        self.index, self.word = index, word = Signal(cube.dimensions), Signal(range(cube.words + 1))
        self.aside = aside = (index == last) & ~closing
        length = Mux(aside, min(ASIDE_WORDS, cube.words), cube.words)
        self.moves = (i.valid | closing) & (word < length)
        ends = Mux(closing, word == length - 1, i.valid & i.payload.last)
        b.assume("words come only for a job's vectors", ~i.valid | feeding & ~closing)
        b.assume("no vector is short", ~(i.valid & i.payload.last) | (word >= length - 1))
        m.d.sync += word.eq(Mux(ends, 0, word + self.moves))
        with m.If(ends):
            m.d.sync += [closing.eq(aside), index.eq(index + ~aside), feeding.eq(~closing)]
        with m.If(fires(dut.job)):
            m.d.sync += feeding.eq(1)
        draining = Cat(b.history(ends & closing, ROW_CYCLES)[1:]).any()
        b.check("ready once all is written", dut.job.ready == ~feeding & ~draining)
        b.invariants(
            [
                (1, (dut.index == index) & (dut.word == word) & (dut.closing == closing)),
                (1, (word <= length - closing) & (dut.full == (word == length))),
                (1, (dut.at_end == (word == cube.words - 1)) & (dut.is_last == (index == last))),
                (closing, index == last),
                (~feeding, (index == 0) & (word == 0)),
                (draining, ~feeding),
            ]
        )


def rows_bench(cube):
    """Follows one byte of one row of one buffer, or of the vector set aside: the solver picks."""
    b = Bench()
    dut, m, top = b.add(Hypercube([cube], sets_aside=True), hollow=[Ram]), b.m, cube.dimensions
    m.d.comb += dut.scrub.active.eq(0)
    stays_ready(b, "job", dut.job)
    walk, job = Walk(b, dut, cube), b.latest(dut.job.payload, fires(dut.job))
    buffer, aside, lane = b.constant(1, "buffer"), b.constant(1, "aside"), b.constant(3, "lane")
    row, word = b.constant(range(top + 1), "row"), b.constant(range(cube.words), "word")
    b.assume("what is set aside is read as promised", ~aside | (row == top) & (word < ASIDE_WORDS))
    byte = dut.i.payload.data.word_select(lane, 8)
    b.assume("bytes are elements", byte < (cube.prime or 256))

    # The sum of the first z vectors goes to the row that counts the trailing zeros of z.
    here, z, ours = walk.moves & (walk.word == word), walk.index + 1, job.buffer == buffer
    share = Mux(walk.closing | job.skips & (job.skipped == walk.index), 0, byte)
    so_far, expected, has_sum, has_row = Signal(8), Signal(8), Signal(), Signal()
    total = plus(so_far, share, cube.prime)
    with m.If(here & ~walk.aside):
        m.d.sync += [so_far.eq(total), has_sum.eq(1)]
        with m.If(ours & ~aside & (z & -z == 1 << row)):
            m.d.sync += [expected.eq(plus(expected, total, cube.prime)), has_row.eq(1)]
    with m.If(here & walk.aside & ours & aside):
        m.d.sync += [expected.eq(share), has_row.eq(1)]
    with m.If(fires(dut.job)):
        m.d.sync += [so_far.eq(0), has_sum.eq(0)]
        with m.If(dut.job.payload.buffer == buffer):
            m.d.sync += [expected.eq(0), has_row.eq(0)]

    read, row_words = dut.read, dut.running.depth
    complete = b.since(fires(dut.job) & (dut.job.payload.buffer == buffer)) & (
        dut.job.ready | ~ours
    )
    place = Cat(read.buffer, read.aside, read.row, read.position)
    asked = read.en & complete & (place == Cat(buffer, aside, row, lane, word))
    with m.If(b.past(asked, dut.latency)):
        b.check("the row has its sum", read.byte == b.past(expected, dut.latency))
    b.check("gives zero unless asked", b.past(read.en, dut.latency) | (read.byte == 0))
    b.cover("a sum is stored", b.past(has_row, ROW_CYCLES) & (row == 1) & (expected != 0))

    address = row * row_words + word + aside * (row_words - ASIDE_WORDS)
    held_row = Mux(buffer, *(watch(b, each.block, address) for each in dut.buffers[::-1]))
    held_sum, passed = watch(b, dut.running.block, word), walk.word > word
    summed = walk.index + (passed & ~walk.aside)
    row_is_due = Mux(aside, walk.closing | walk.aside & passed, summed >= 1 << row)

    def holds(held, value, written, cycles):
        return b.past(written, cycles), held.word_select(lane, 8) == b.past(value, cycles)

    b.invariants(
        [
            holds(held_sum, so_far, has_sum, SUM_CYCLES),
            holds(held_row, expected, has_row, ROW_CYCLES),
            (~dut.job.ready, dut.held_job.as_value() == job.as_value()),
            (walk.feeding, has_sum == (summed != 0)),
            (walk.feeding & ours, has_row == row_is_due),
            (complete, has_row),
            (1, (so_far < Mux(has_sum, cube.prime or 256, 1))),
            (1, (expected < Mux(has_row, cube.prime or 256, 1))),
        ]
    )
    return b


@pytest.mark.parametrize("name", quick_only("shortest", among=CUBES))
def test_rows(name):
    prove(rows_bench(CUBES[name]), METHOD)


def test_a_row_that_keeps_its_old_sum_fails():
    bug = Bug(Hypercube, "Mux(steps[second].starts_row, 0, stored)", "stored")
    refute(partial(rows_bench, CUBES["shortest"]), bug, "row_has_its_sum", METHOD)


@pytest.mark.parametrize("dimensions", range(1, MAX_DEPTH + 1))
def test_such_rows_make_the_parties(dimensions):
    """Over the integers, by how often each vector counts. So it holds for any shares and field."""
    vectors = np.arange(1 << dimensions)
    rows = np.zeros((dimensions + 1, len(vectors)), int)
    for z in range(1, len(vectors) + 1):
        rows[(z & -z).bit_length() - 1, :z] += 1
    assert (rows[dimensions] == 1).all()
    for bit in range(dimensions):
        assert (rows[bit] - rows[bit + 1 : dimensions].sum(axis=0) == ~vectors >> bit & 1).all()
