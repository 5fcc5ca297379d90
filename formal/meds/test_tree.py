"""The walk over the seed tree, for every set and every challenge."""

from dataclasses import replace

from amaranth import Signal

from formal.bench import Bench
from formal.meds.instances import AnySet
from formal.meds.test_challenge import SHORT, at_or_above
from formal.planted import planted
from formal.runner import bit_induction, prove, refute
from formal.streams import check_streams, fires
from meds_hw.gateware.meds.challenge import Challenge
from meds_hw.gateware.meds.tree import SeedTree, TreeStep, Walk
from meds_hw.schemes.meds.sets import STANDARD_SETS


def tree_bench():
    b, sets = Bench(), (*STANDARD_SETS, replace(SHORT, t=3, w=1))
    latency = Challenge(sets).latency
    tree, params = SeedTree(sets, latency), AnySet(b, sets)
    dut, m = b.add(tree), b.m
    m.d.comb += tree.select.eq(params.index)
    check_streams(b, tree)
    b.assume("a walk", ~tree.start.valid | params.settled & (tree.start.payload.as_value() != 3))
    walk, step = b.latest(tree.start.payload, fires(tree.start)), tree.step.payload
    height, rounds = params(lambda p: p.tree_height), params(lambda p: p.t)

    b.hint((params.index == len(sets) - 1) & (tree.start.valid == params.settled))
    b.hint(tree.step.ready == b.past(tree.step.valid))

    # Any one challenged leaf. Of the answers, only those about nodes above it are constrained.
    secret = b.constant(len(tree.node.addr), "challenged")
    b.assume("a leaf", (secret >> height) == 1)
    b.assume("marked", ~b.past(at_or_above(tree.node.addr, secret), latency) | tree.node.data.any())

    node, rise = dut["node"], (height - step.level)[: len(step.level)]
    above_secret = at_or_above(node, secret)
    next_leaf = Signal.like(step.leaf)
    with m.If(tree.start.ready):
        m.d.sync += next_leaf.eq(0)
    with m.Elif(fires(tree.step) & step.kind.as_value().matches(TreeStep.LEAF, TreeStep.RELEASE)):
        m.d.sync += next_leaf.eq(next_leaf + (1 << rise))

    # The owner keeps two seeds per level. These are whose they are, on any one level.
    level = b.constant(len(step.level), "level")
    expands = fires(tree.step) & (step.kind == TreeStep.EXPAND) & (step.level + 1 == level)
    parent = b.latest(node, expands)

    with m.If(tree.step.valid & (step.kind != TreeStep.END)):
        b.check("a step names its node", (node >> step.level == 1) & (step.side == node[0]))
        b.check("and its first leaf", (node << rise) == (1 << height) + step.leaf)
        b.check("leaves come in order", (step.leaf == next_leaf) & (step.leaf < rounds))
        with m.If(step.kind == TreeStep.RELEASE):
            b.check("no node above a challenged leaf is released", ~above_secret)
            b.check("only REVEAL releases", walk == Walk.REVEAL)
            b.cover("a release", step.leaf != 0)
        with m.If(step.kind == TreeStep.RECOVER):
            b.check("no node above a challenged leaf is recovered", ~above_secret)
        with m.If(step.kind == TreeStep.LEAF):
            b.check("a leaf is at the bottom", step.level == height)
            b.check(
                "a challenge is reported",
                (node != secret) | (walk == Walk.GROW) | step.challenge.any(),
            )
            b.check("GROW reports none", (walk != Walk.GROW) | (step.challenge == 0))
        with m.If(step.kind == TreeStep.EXPAND):
            b.check("its address is MEDS's", step.address + 1 == node)
        with m.If((walk != Walk.RECOVER) & (step.level == level) & (level != 0)):
            b.check("the seed there is this node's", parent == node >> 1)
    with m.If(tree.step.valid & (step.kind == TreeStep.END)):
        b.check("the end follows the last leaf", next_leaf >= rounds)
        for kind in Walk:
            b.cover(f"{kind.name} ends", walk == kind)

    b.check("invariant: age", dut.ongoing("ask") | (dut["age"] == 0))
    with m.If(~tree.start.ready):
        passed = dut.ongoing("check", "climb") | (step.kind == TreeStep.END) & dut.ongoing(
            "offer", "move"
        )
        moving = dut.ongoing("move") & step.kind.as_value().matches(TreeStep.LEAF, TreeStep.RELEASE)
        b.check("invariant: level", (step.level <= height) & (node >> step.level == 1))
        known, top = dut["known"], dut["top"]
        b.check("invariant: walk", (dut["walk"] == walk) & (walk.as_value() != 3) & params.settled)
        b.check(
            "invariant: known", (walk == Walk.RECOVER) | (known == (walk == Walk.GROW)) & (top == 0)
        )
        with m.If(known & (walk == Walk.RECOVER)):
            recovered = node >> (step.level - top)[:4]
            b.check("invariant: recovered", (top <= step.level) & ~at_or_above(recovered, secret))
        b.check("invariant: inside", passed & ~dut.ongoing("climb") | (step.leaf < rounds))
        with m.If(dut.ongoing("offer", "move")):
            b.check("invariant: kind", step.kind.as_value() <= TreeStep.END)
            b.check("invariant: recover", (step.kind != TreeStep.RECOVER) | (walk == Walk.RECOVER))
            b.check("invariant: expand", (step.kind != TreeStep.EXPAND) | (step.level < height))
        b.check("invariant: span", dut["span"] == 1 << rise)
        b.check("invariant: leaf", ((node + passed) << rise) == (1 << height) + step.leaf)
        b.check("invariant: next", next_leaf == step.leaf + (moving << rise))
        with m.If((walk != Walk.RECOVER) & (step.level >= level) & (level != 0)):
            b.check(
                "invariant: parent", parent == node >> (step.level - level + 1).as_unsigned()[:4]
            )
    return b


def test_seed_tree():
    prove(tree_bench(), bit_induction(6))


def test_a_tree_that_takes_its_answer_early_fails():
    with planted(SeedTree, "age == self._latency", "age == self._latency - 1"):
        refute(tree_bench(), "is_released|is_recovered")
