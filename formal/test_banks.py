"""A `BankArray`'s step is the field's product and sum, and a pivot is a usable row's."""

from functools import partial

import pytest
from amaranth import Cat, Mux

from formal.bench import Bench
from formal.planted import Bug
from formal.runner import prove, refute, split_induction
from formal.test_binary_field import shift_and_add
from formal.tiers import quick_only
from meds_hw.gateware.field.binary import GaloisField
from meds_hw.gateware.linalg.banks import BankArray, BankGeometry
from meds_hw.gateware.linalg.banks.geometry import (
    FEED_LATENCY,
    LATCH_LATENCY,
    PICK_LATENCY,
    WORD_LATENCY,
)
from meds_hw.gateware.linalg.banks.pivots import PivotFinder
from meds_hw.gateware.linalg.banks.stripe import Stripe
from meds_hw.gateware.select import select

GF16 = GaloisField(0b1_0011)
SMALL = BankGeometry(GF16, banks=3, elements=4, depth=4, stripe=2)
ARRAYS = {"small": SMALL, "whole stripes": BankGeometry(GF16, banks=5, elements=32, depth=2)}
METHOD = split_induction(WORD_LATENCY + 2)


def elements_of(geometry, word):
    return [word.word_select(index, geometry.field.width) for index in range(geometry.elements)]


def _from_planes(geometry, stripes):
    size = geometry.stripe
    return [planes[index::size] for planes in stripes for index in range(size)]


def held(b, array, bank, address):
    """The elements of a word of the array."""
    words = [b.word(stripe.memories[bank], address) for stripe in array.stripes]
    return _from_planes(array.geometry, words)


def array_bench(g):
    """Each step is checked against the words and latches that it finds, whatever came before."""
    b = Bench()
    dut, address = b.add(BankArray(g)), b.constant(range(g.depth), "address")
    scrubs = b.past(dut.scrub.active, WORD_LATENCY)
    erases = scrubs & (b.past(dut.scrub.address[: len(address)], WORD_LATENCY) == address)
    step = g.step(b.past(Mux(dut.scrub.active, 0, dut.step.as_value()), WORD_LATENCY))
    latches = [
        _from_planes(g, [stripe.latches[bank] for stripe in dut.stripes]) for bank in range(g.banks)
    ]
    seen = [[b.past(element, LATCH_LATENCY - 1) for element in latch] for latch in latches]

    reused = Mux(step.reuses, select(step.bank, [Cat(latch) for latch in seen]), 0)
    mark = Mux(step.marks, 1 << step.row * g.field.width, 0)[: g.word_bits]
    b.assume("a bank that is reused exists", ~dut.step.reuses | (dut.step.bank < g.banks))
    feed = b.past(dut.feed, WORD_LATENCY - FEED_LATENCY)
    b.check("x is the feed, the latch and the mark", dut.word == feed ^ reused ^ mark)

    here = step.address == address
    for bank, latch in enumerate(latches):
        word = held(b, dut, bank, address)
        picked = Cat(seen[bank]).word_select(step.row, g.field.width)
        due = b.past(picked, PICK_LATENCY - WORD_LATENCY)
        b.check("a row of the latch is picked", dut.picked[bank] == due)
        for old, latched, x in zip(word, latch, elements_of(g, dut.word), strict=True):
            total = Mux(step.overwrites, 0, old) ^ shift_and_add(g.field, x, step.scalars[bank])
            new = Mux(erases, 0, Mux(here, total, old))
            b.check("the word is the sum, and zero after a scrub", old == b.past(new))
            with b.m.If(b.past(scrubs | here | ~step.latches)):
                new = Mux(scrubs, 0, Mux(step.latches, total, latched))
                b.check("the latch follows, and is zero after a scrub", latched == b.past(new))

    adds = here & ~step.overwrites & (step.scalars[0] > 1) & dut.word.any()
    b.cover("two steps in a row add to one word", adds & b.past(adds) & step.reuses)
    b.cover("a scrub finds data", erases & Cat(held(b, dut, 0, address)).any())
    return b


@pytest.mark.parametrize("name", quick_only("small", among=ARRAYS))
def test_steps(name):
    prove(array_bench(ARRAYS[name]), METHOD)


@pytest.mark.parametrize(
    ("bug", "claim"),
    [
        (Bug(Stripe, "[bank][TERMS_PER_LUT:]", "[bank][TERMS_PER_LUT + 1 :]"), "word_is_the_sum"),
        pytest.param(
            Bug(BankArray, "step.latches.eq(1)", "step.latches.eq(0)"),
            "latch_follows",
            marks=pytest.mark.slow,
        ),
    ],
    ids=["a term is dropped", "a scrub misses the latches"],
)
def test_a_faulty_array_fails(bug, claim):
    refute(partial(array_bench, SMALL), bug, claim, METHOD)


WIDE = BankGeometry(GF16, banks=2, elements=80, depth=2)
HEIGHTS = (80, 64, 108, 142)
PIVOT_METHOD = split_induction(PivotFinder.latency + 1)


def pivots_bench():
    b = Bench()
    dut, index = b.add(PivotFinder(WIDE, HEIGHTS)), b.constant(range(len(HEIGHTS)), "system")
    b.m.d.comb += dut.select.eq(index)
    pivot, rows = dut.pivot, select(index, HEIGHTS)
    row = pivot.place + Mux(pivot.half, WIDE.elements, 0)
    b.check("no pivot lies beyond the rows", ~pivot.found | (row < rows))
    nonzero = Cat(element.any() for element in elements_of(WIDE, dut.word))
    looked = b.past(dut.looks, PivotFinder.latency) & ~b.past(dut.half, PivotFinder.latency)
    with b.m.If(looked & pivot.found):
        entry = b.past(nonzero, PivotFinder.latency).bit_select(pivot.place, 1)
        b.check("a first word's pivot is not zero", entry)
    b.invariants([(1, dut.free >> rows == 0)])
    b.cover("the last row is chosen", pivot.found & pivot.half & (row == rows - 1))
    return b


def test_pivots():
    prove(pivots_bench(), PIVOT_METHOD)


@pytest.mark.slow
def test_a_finder_with_a_row_too_many_fails():
    bug = Bug(PivotFinder, "(1 << rows) - 1", "(2 << rows) - 1")
    refute(pivots_bench, bug, "beyond_the_rows", PIVOT_METHOD)
