"""The block that joins pieces into byte strings."""

from functools import partial

import pytest
from amaranth import Cat

from formal.bench import Bench
from formal.memories import buffered
from formal.planted import Bug
from formal.runner import prove, refute, split_induction
from formal.sequences import check_sequence
from formal.streams import check_streams, fires
from meds_hw.gateware.codec.joiner import Joiner
from meds_hw.gateware.payloads import BYTES

METHOD = split_induction(1)


def items(present, data, size, last):
    """The first `size` bytes of `data`, each with a bit that says whether it ends its string."""
    return [
        (present & (at < size), Cat(data.word_select(at, 8), last & (size == at + 1)))
        for at in range(len(data) // 8)
    ]


def bytes_of(present, payload):
    return items(present, payload.data, payload.size, payload.last)


def joiner_bench(max_bytes):
    b, joiner = Bench(), Joiner(max_bytes)
    dut, i, o = b.add(joiner), joiner.i, joiner.o
    b.assume("a piece has at most `max_bytes` bytes", i.payload.size <= max_bytes)
    b.assume("a last piece is not empty", ~i.payload.last | (i.payload.size != 0))
    check_streams(b, joiner)

    held = []
    for present, slot in buffered(b, dut.words):
        word = BYTES(slot)
        held += bytes_of(present, word)
        with b.m.If(present):
            b.check("only a last word is short", word.last | (word.size == 8))
            b.check("a word has 1 to 8 bytes", (word.size >= 1) & (word.size <= 8))
            b.check("the rest is zero", word.data >> 8 * word.size == 0)
    held += items(1, dut.held.as_value(), dut.count, dut.flushing & dut.ending)
    entering, leaving = bytes_of(fires(i), i.payload), bytes_of(fires(o), o.payload)
    check_sequence(b, "bytes", entering, held, leaving)
    b.check("a whole word does not stay", o.valid | ~b.past(dut.flushing))
    b.cover("a piece completes two words", dut.flushing & (dut.count == max_bytes - 1))

    b.invariants(
        [
            (1, dut.count < 8 + dut.flushing),
            (dut.flushing, dut.count != 0),
            (dut.flushing & ~dut.ending, dut.count == 8),
        ]
    )
    return b


@pytest.mark.parametrize("max_bytes", [pytest.param(8, marks=pytest.mark.slow), 9])
def test_joiner(max_bytes):
    prove(joiner_bench(max_bytes), METHOD)


FAULTS = {
    "a ninth byte is lost": ("size[3] & ~is_held", "0", "order_and_data"),
    "garbage follows a string": ("(at < rest)", "(at <= rest)", "rest_is_zero"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_joiner_fails(fault):
    old, new, claim = FAULTS[fault]
    refute(partial(joiner_bench, 9), Bug(Joiner, old, new), claim, METHOD)
