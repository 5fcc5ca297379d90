"""Cutting and joining vectors. The solver picks one place, and that entry is followed."""

from functools import partial

import pytest
from amaranth import Mux, Signal

from formal.bench import Bench
from formal.planted import Bug
from formal.runner import prove, refute
from formal.streams import check_streams, fires
from meds_hw.gateware.codec.slices import GROUP, Prefix, Suffix, groups
from meds_hw.gateware.select import select

SPANS = [(0, 11), (7, 12), (8, 12), (3, 14), (9, 12)]
"""No cut, a cut between groups, and cuts with and without a group that spills over."""

MOST_GROUPS = max(groups(length) for _, length in SPANS)


class Vectors:
    """Where `port` is in its vectors, which have `lengths` entries by the set's `index`."""

    def __init__(self, b, port, index, lengths):
        self.port, self.ends = port, fires(port) & port.payload.last
        self.group = b.count(fires(port), MOST_GROUPS, clear=self.ends, name="group")
        self.is_odd = Signal(name="is_odd")
        b.m.d.sync += self.is_odd.eq(self.is_odd ^ self.ends)
        at_end = self.group == select(index, [max(groups(each) - 1, 0) for each in lengths])
        self.is_framed = ~port.valid | (port.payload.last == at_end)

    def has(self, place, value):
        """Whether the entry at `place` is `value`, if it is on offer."""
        on_offer = self.port.valid & (place >= 0) & (self.group == place >> 3)
        return ~on_offer | (self.port.payload.entries.as_value().bit_select(place[:3], 1) == value)


def slices_bench(kind):
    b, block = Bench(), kind(1, SPANS)
    b.add(block)
    check_streams(b, block)
    index, place = (
        b.constant(range(len(SPANS)), "set"),
        b.constant(range(MOST_GROUPS * GROUP), "place"),
    )
    b.m.d.comb += block.select.eq(index)
    starts, lengths = zip(*SPANS, strict=True)
    rests = [length - start for start, length in SPANS]
    start, length, mark = select(index, starts), select(index, lengths), b.constant(1, "mark")

    def source(port, sizes, at):
        vectors = Vectors(b, port, index, sizes)
        b.assume("no group comes in the first cycle", b.past(1) | ~port.valid)
        b.assume("a vector has its set's length", vectors.is_framed)
        b.assume("the entry that is followed alternates", vectors.has(at, mark ^ vectors.is_odd))
        return vectors

    if kind is Suffix:
        i, o = source(block.i, lengths, place + start), Vectors(b, block.o, index, rests)
        is_given = place + start < select(index, [GROUP * groups(each) for each in lengths])
    else:
        source(block.head, starts, place)
        i, o = source(block.i, rests, place - start), Vectors(b, block.o, index, lengths)
        is_given = (place < length) | (start == 0)
        b.check("no empty head is read", (start != 0) | ~fires(block.head))
    b.check("a vector has the due length", o.is_framed)
    b.check("each entry is at its place", o.has(place, Mux(is_given, mark ^ o.is_odd, 0)))

    inside = Signal(2, name="inside")
    b.m.d.sync += inside.eq(inside + i.ends - o.ends)
    b.check("no vector is invented", ~o.ends | (inside != 0))
    b.check_within("a whole vector does not stay", (inside != 0) & ~block.o.valid, 1)
    for number, span in enumerate(SPANS):
        b.cover(f"a second vector of {span} leaves", (index == number) & o.ends & o.is_odd)
    return b


@pytest.mark.parametrize("kind", [Suffix, Prefix])
def test_slices(kind):
    prove(slices_bench(kind))


@pytest.mark.parametrize(
    "bug",
    [
        Bug(Suffix, "Mux(flushing, 0, entry)", "entry"),
        Bug(Prefix, " & behind_head, held", ", held"),
    ],
    ids=["the next vector is a suffix's surplus", "a head gets the last vector's entries"],
)
def test_faulty_slices_fail(bug):
    refute(partial(slices_bench, bug.target), bug, "at_its_place")
