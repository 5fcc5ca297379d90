"""Whatever is drawn, b has t bits, and w of them are ones."""

import pytest
from amaranth import Mux

from formal.bench import Bench
from formal.memories import queued
from formal.planted import Bug
from formal.runner import prove, refute, split_induction
from formal.streams import check_streams, fires
from meds_hw.gateware.cross.shuffle import ChallengeShuffle
from tests.cross.cores import UNEVEN

METHOD = split_induction(4)


def shuffle_bench(params=UNEVEN):
    b, shuffle, t, w = Bench(), ChallengeShuffle([params]), params.t, params.w
    dut, m = b.add(shuffle), b.m
    m.d.comb += shuffle.scrub.active.eq(0)
    check_streams(b, shuffle)

    passes = fires(shuffle.o)
    given = b.count(passes, t + 1, name="given")
    weight = b.count(passes & shuffle.o.payload, w + 1, name="weight")
    b.check("at most t bits are given", given <= t)
    b.check("the weight is w", (given != t) | (weight == w))
    b.check("bits are two cycles apart", ~(passes & b.past(passes)))
    b.check("every index is below t", ~dut.swaps | (dut.target < t))
    has_last = b.since(fires(shuffle.i) & shuffle.i.payload.last)
    b.check("no word is taken after the last", ~(has_last & shuffle.i.ready))
    b.check("done comes after all bits and words", ~shuffle.done | (given == t) & has_last)

    b.cover("it finishes", shuffle.done)
    again = b.past(dut.swaps, 2) & (dut.target == b.past(dut.target, 2))
    b.cover("a draw hits the position just written", dut.swaps & again)

    # Each one is given, on its way out, or still in the memory.
    leaving = [*queued(b, dut.queue), (dut.queue.i.valid, dut.queue.i.payload)]
    left = t - given - sum(used for used, _ in leaving)
    stored = [b.word(dut.changes.banks[0], k) ^ (k >= params.opened) for k in range(t)]
    inside = [*leaving, *((k < left, bit) for k, bit in enumerate(stored))]
    b.invariants(
        [
            (1, weight + sum(used & bit for used, bit in inside) == w),
            (1, dut.drained == has_last),
            (1, left - dut.swaps == Mux(dut.begun, Mux(dut.finished, 0, dut.position + 1), t)),
            (dut.finished, dut.begun),
            (dut.swaps, dut.target < left),
        ]
    )
    return b


def test_shuffle():
    prove(shuffle_bench(), METHOD)


@pytest.mark.parametrize(
    ("bug", "claim"),
    [
        (Bug(ChallengeShuffle, "bit ^ began_hidden", "changes.read.data"), "weight"),
        (Bug(ChallengeShuffle, "judges & (difference >= 0)", "judges"), "index"),
    ],
    ids=["a bit is stored as a change of the wrong position", "no draw is dropped"],
)
def test_a_faulty_shuffle_fails(bug, claim):
    refute(shuffle_bench, bug, claim, METHOD)
