"""No secret seed leaves: the path and the proof list the cover of b, and nothing else."""

from functools import partial

import pytest
from amaranth import Cat, Mux, Signal

from formal.bench import Bench
from formal.planted import Bug
from formal.runner import prove, refute
from formal.streams import check_streams, fires
from meds_hw.gateware.cross.tree import Tree
from meds_hw.gateware.cross.tree.finder import CoverFinder
from meds_hw.gateware.cross.tree.lister import CoverLister
from meds_hw.gateware.cross.tree.walker import TreeWalker
from meds_hw.model.cross.tree import shape_of
from tests.cross.cores import BRIEF, UNEVEN
from tests.cross.places import place_of_each_node


def cover_bench(params):
    """The solver picks b, and one round to follow."""
    b, tree, t = Bench(), Tree([params]), params.t
    m, slot = b.m, tree.cover.payload
    b.add(tree, hollow=[TreeWalker])
    m.d.comb += tree.scrub.active.eq(0)
    check_streams(b, tree, unused=["down", "up"])

    hidden, round = b.constant(t, "b"), b.constant(range(t), "round")
    b.assume("w rounds are hidden", sum(hidden) == params.w)
    b.relies_on("the bits are those of b")
    m.d.comb += tree.bits.payload.eq(hidden.bit_select(b.count(fires(tree.bits), t), 1))
    b.assume("no bit comes in the first cycle", b.past(1) | ~tree.bits.valid)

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
        b.cover("an inner node is listed", passes & (sum(below) == 4))
        b.cover("a slot is blank", passes & slot.blank)
    return b


@pytest.mark.parametrize("params", [UNEVEN, BRIEF], ids=lambda params: params.name)
def test_cover(params):
    prove(cover_bench(params))
