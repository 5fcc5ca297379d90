"""A `ByteSieve` gives exactly the bytes below 251, in order, and knows when they are too few."""

import pytest
from amaranth import Cat, Mux, Signal

from formal.bench import Bench
from formal.memories import buffered
from formal.planted import Bug
from formal.runner import prove, refute, split_induction
from formal.streams import check_streams, fires
from meds_hw.gateware.codec.byte_sieve import ByteSieve
from meds_hw.schemes.sdith.conventions import PRIME_ORDER
from meds_hw.schemes.sdith.sets import STANDARD_SETS

LONGEST = max(params.share_bytes for params in STANDARD_SETS)
METHOD = split_induction(2)


def add_sieve(b):
    """Gives it, which bytes on `i` are to be kept, and whether a string is closed in this cycle."""
    dut = b.add(ByteSieve(PRIME_ORDER, LONGEST))
    rejects, wanted = b.constant(1, "rejects"), b.constant(len(dut.wanted), "wanted")
    b.assume("`wanted` is at most the longest share", wanted <= LONGEST)
    b.m.d.comb += [dut.rejects.eq(rejects), dut.wanted.eq(wanted)]
    keeps = Cat(~rejects | (byte < PRIME_ORDER) for byte in bytes_of(dut.i.payload.data))
    closes = dut.ending & dut.sieve.i.ready
    unclosed = b.since(fires(dut.i) & dut.i.payload.last, closes)
    b.check("each string is closed once", (dut.ending == unclosed) & ~(unclosed & dut.i.ready))
    return dut, keeps, closes


def bytes_of(word):
    return [word.word_select(lane, 8) for lane in range(8)]


def kept_byte(word, keeps, rank):
    """The byte that has `rank` kept ones before it."""
    found = 0
    for lane, byte in enumerate(bytes_of(word)):
        found = Mux(keeps[lane] & (sum(keeps[:lane]) == rank), byte, found)
    return found


def order_bench():
    """Each kept byte has a place in the output, and so has the padding of a string's last word.

    The solver picks a place to follow. `ahead` are before it, of those that are `inside`.
    """
    b = Bench()
    (dut, keeps, closes), m = add_sieve(b), b.m
    sieve, o = dut.sieve, dut.o
    check_streams(b, dut.block)
    inside, ahead, pick = Signal(6), Signal(6), b.any(3, "pick")
    following, expected, is_padding = Signal(), Signal(8), Signal()
    arriving = Mux(closes, 8 - inside[:3], Mux(fires(dut.i), sum(keeps), 0))
    leaving = 8 * fires(o)
    m.d.sync += inside.eq(inside + arriving - leaving)
    with m.If(following):
        m.d.sync += [ahead.eq(ahead - leaving), following.eq(ahead >= leaving)]
    with m.Else():
        m.d.sync += [following.eq(pick < arriving), ahead.eq(inside + pick - leaving)]
        m.d.sync += [is_padding.eq(closes), expected.eq(kept_byte(dut.i.payload.data, keeps, pick))]

    lane, word = ahead[:3], ahead[3:]

    def is_right(entries, last):
        is_marked = (lane != 7) | (last == is_padding)
        return is_marked & (is_padding | (entries.word_select(lane, 8) == expected))

    b.check("invents nothing", ~o.valid | (inside >= 8))
    due = o.valid & following & (word == 0)
    b.check("gives each kept byte in its place", ~due | is_right(o.payload.data, o.payload.last))
    b.cover("a byte that has moved", due & ~is_padding & (b.latest(pick, ~following) != lane))
    b.cover("a last word", due & o.payload.last)
    b.check("gives a whole word soon", ~Cat(b.history((inside >= 8) & ~o.valid, 2)).all())

    # Whole words come first, then the `fill` bytes that are left over, and then one more batch.
    newest, words, facts = sieve.runs.i, 0, []
    for present, slot in [*buffered(b, sieve.runs), (newest.valid, newest.payload.as_value())]:
        run = newest.payload.shape()(slot)
        there = following & present & (word == words)
        facts.append((there, is_right(run.entries.as_value(), run.end)))
        words = words + present
    start = 8 * words + sieve.fill
    left_over = Cat(map(Mux, sieve.writes, sieve.placed, sieve.held))
    batch = Mux(sieve.valid, Mux(sieve.label.end, 8 - sieve.fill, sum(sieve.keep)), 0)
    in_batch = kept_byte(sieve.candidates.as_value(), sieve.keep, ahead - start)
    b.check("loses nothing", inside == start + batch)
    b.invariants(
        [
            *facts,
            (sieve.label.end, sieve.keep.all()),
            (following, ahead < inside),
            (following & (word == words) & (ahead < start), ~is_padding & is_right(left_over, 0)),
            (following & (ahead >= start), is_padding == sieve.label.end),
            (following & (ahead >= start) & ~is_padding, in_batch == expected),
        ]
    )
    return b


def short_bench():
    b = Bench()
    (dut, keeps, closes), m = add_sieve(b), b.m
    sieve = dut.sieve
    # A word is counted as it leaves the first stage, which moves while the sieve is ready.
    count = b.latest(Mux(fires(dut.i), sum(keeps), 0)[:4], sieve.i.ready)
    closed = b.latest(closes, sieve.i.ready)
    counted, ends = b.past(Mux(sieve.i.ready, count, 0)), b.past(closed & sieve.i.ready)
    total = Signal(range(LONGEST + 8))  # It stops once it is enough.
    lacks = total < dut.wanted
    m.d.sync += total.eq(Mux(ends, 0, total + Mux(lacks, counted, 0)))
    b.check("short if too few were kept", dut.short == b.past(ends & lacks))
    b.cover("a string is short", dut.short & (b.past(total) == 11))
    b.cover("a string has just enough", ends & (total == dut.wanted) & (total == 11))
    b.invariants(
        [
            (1, closed == sieve.valid & sieve.label.end),
            (1, count == Mux(sieve.valid & ~closed, sum(sieve.keep), 0)),
            (lacks, ~dut.enough & (dut.kept == total)),
            (~lacks, dut.enough | (dut.kept >= dut.wanted)),
        ]
    )
    return b


@pytest.mark.parametrize("make_bench", [order_bench, short_bench], ids=["order", "short"])
def test_sieve(make_bench):
    prove(make_bench(), METHOD)


def test_a_sieve_that_keeps_251_fails():
    bug = Bug(ByteSieve, "Layouts((self._limit,)", "Layouts((self._limit + 1,)")
    refute(order_bench, bug, "in_its_place", METHOD)


def test_a_sieve_that_wants_a_byte_more_fails():
    refute(short_bench, Bug(ByteSieve, "kept >= self", "kept > self"), "short_if", METHOD)
