"""No secret seed leaves: the path and the proof list the cover of b, and nothing else."""

import pytest
from amaranth import Cat, Signal

from formal.bench import Bench
from formal.planted import Bug
from formal.runner import bounded, prove, refute
from formal.streams import fires
from meds_hw.gateware.cross.tree import Tree
from meds_hw.gateware.cross.tree.finder import CoverFinder
from meds_hw.gateware.cross.tree.lister import CoverLister
from meds_hw.gateware.cross.tree.walker import TreeWalker
from meds_hw.model.cross.tree import shape_of
from tests.cross.cores import UNEVEN, WIDE
from tests.cross.places import place_of_each_node

RUN_CYCLES = 110
"""Enough for b, the path and the proof of a tiny set, if nothing stalls."""


def cover_bench(params=UNEVEN):
    """The solver picks b, and one round to follow."""
    b, tree, t = Bench(), Tree([params]), params.t
    m, slot = b.m, tree.cover.payload
    b.add(tree, hollow=[TreeWalker])
    m.d.comb += tree.scrub.active.eq(0)

    hidden, round = b.constant(t, "b"), b.constant(range(t), "round")
    b.assume("w rounds are hidden", sum(hidden) == params.w)
    b.relies_on("the bits are those of b")
    m.d.comb += tree.bits.payload.eq(hidden.bit_select(b.count(fires(tree.bits), t), 1))
    hurry(b, tree)

    shape, place = shape_of(params), place_of_each_node(params)
    below = Signal(t)  # the rounds below the listed node
    for node, rounds in enumerate(shape.rounds):
        with m.If(~slot.blank & (slot.place == place[node])):
            m.d.comb += below.eq(Cat(i in rounds for i in range(t)))

    passes = fires(tree.cover)
    ends, reaches = passes & slot.last, below.bit_select(round, 1)
    reached = b.since(passes & reaches, ends)
    with m.If(tree.cover.valid):
        b.check("a slot is blank or a node", slot.blank | below.any())
        b.check("no node above an opened round is listed", below & ~hidden == 0)
        b.check("no round is reached twice", ~(reached & reaches))
        with m.If(slot.last):
            is_hidden = hidden.bit_select(round, 1)
            b.check("each hidden round is reached", ~is_hidden | reached | reaches)
    b.cover("a listing ends", ends & reaches)
    if params.trees:
        b.cover("an inner node is listed", passes & (sum(below) > 1))
        b.cover("a slot is blank", passes & slot.blank)
    return b


def hurry(b, tree):
    """Ask for the path and the proof with no stall, and show that the run is then over."""
    asked = b.count(fires(tree.listing), 2)
    given = b.count(fires(tree.cover) & tree.cover.payload.last, 2)
    b.relies_on("nothing stalls, and the path and then the proof are asked for")
    b.m.d.comb += [
        tree.bits.valid.eq(b.past(1)),
        tree.listing.valid.eq(asked < 2),
        tree.listing.payload.eq(asked[0]),
        tree.cover.ready.eq(1),
    ]
    b.check_within("both are given", given < 2, RUN_CYCLES - 2)


@pytest.mark.parametrize("params", [UNEVEN, WIDE], ids=["trees", "none"])
def test_cover(params):
    prove(cover_bench(params), bounded(RUN_CYCLES))


@pytest.mark.parametrize(
    ("bug", "claim"),
    [
        (Bug(CoverFinder, "Cat(left & right, ", "Cat(left | right, "), "above_an_opened"),
        (Bug(CoverFinder, "right ^ left & trees", "right | left & trees"), "twice"),
        (Bug(CoverLister, "Mux(reverses, sizes.height, 0)", "Mux(reverses, 3, 0)"), "each_hidden"),
    ],
    ids=["half hidden counts as hidden", "a hidden node's child is listed", "a depth is skipped"],
)
def test_a_faulty_cover_fails(bug, claim):
    refute(cover_bench, bug, claim, bounded(RUN_CYCLES))
