"""The small memory that is written and read as streams."""

import pytest
from amaranth import Mux, Signal

from formal.bench import Bench
from formal.planted import Bug
from formal.runner import bit_induction, prove, refute
from meds_hw.gateware.storage.scratch import Scratch
from meds_hw.gateware.storage.scrub import Lifetime

METHOD = bit_induction(2)
SPANS = {Lifetime.KEY: range(8, 16), Lifetime.PRECOMPUTATION: range(20, 23)}


def scratch_bench():
    """It follows the word at one freely chosen address."""
    b, scratch = Bench(), Scratch(8, 30, SPANS)
    seek, i, o, scrub = scratch.seek, scratch.i, scratch.o, scratch.scrub
    dut, m = b.add(scratch, reset=scrub.active), b.m
    b.check("it never makes one wait", seek.ready & i.ready & o.valid)

    place = Signal.like(seek.payload)
    m.d.sync += [place.origin.eq(place.origin + o.ready), place.target.eq(place.target + i.valid)]
    with m.If(scrub.active | seek.valid):
        m.d.sync += place.eq(Mux(scrub.active, 0, seek.payload))

    address, held, ended = b.constant(range(30), "address"), Signal.like(i.payload), 1
    for lifetime, span in SPANS.items():
        ended = Mux(address.matches(*span), lifetime.ends(scrub), ended)
    passed = scrub.active & (scrub.address[: len(address)] == address)
    with m.If(passed & ended):
        m.d.sync += held.eq(0)
    with m.If(~scrub.active & i.valid & (place.target == address)):
        m.d.sync += held.eq(i.payload)

    word = b.past(held)
    b.check("holds what was written until its lifetime ends", b.word(dut.cells, address) == word)
    b.check("reads what it holds", (place.origin != address) | (o.payload == word))
    b.cover("a word is read", (place.origin == address) & o.ready & (word != 0))
    b.cover("a word is spared", b.past(passed, 2) & (word != 0))
    b.cover("a word is erased", b.past(passed & (held != 0), 2) & (word == 0))
    b.invariants([(1, dut.place == place)])
    return b


def test_scratch():
    prove(scratch_bench(), METHOD)


FAULTS = {
    "a key is never erased": ("Mux(active, erasing,", "Mux(active, erasing & ~scrubbed[3],"),
    "a key is not spared": ("scrubbed, self.lasting)", "scrubbed, {})"),
    "it reads on in a stall": ("place.origin + self.o.ready", "place.origin + 1"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_scratch_memory_fails(fault):
    refute(scratch_bench, Bug(Scratch, *FAULTS[fault]), "reads_what_it_holds", METHOD)
