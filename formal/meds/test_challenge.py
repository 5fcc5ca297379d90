"""The challenge parser, for any stream of bytes. The solver picks the node that is looked at."""

from amaranth import Signal

from formal.bench import Bench
from formal.meds.instances import SHORT, AnySet, at_or_above
from formal.memories import watch
from formal.planted import Bug
from formal.runner import bit_induction, prove, refute
from formal.streams import check_streams, fires
from meds_hw.gateware.meds.challenge import Challenge, ParseState
from meds_hw.gateware.storage.ram import Ram
from meds_hw.protocol import WORD_BYTES
from meds_hw.schemes.meds.sets import STANDARD_SETS

METHOD = bit_induction(9)


def challenge_bench():
    b, sets = Bench(), (*STANDARD_SETS, SHORT)
    block, params = Challenge(sets), AnySet(b, sets)
    dut = b.add(block, hollow=[Ram])
    ram = dut.tree
    b.m.d.comb += [block.select.eq(params.index), block.scrub.active.eq(0)]
    started, idle = b.since(fires(block.start)), block.start.ready
    b.assume(
        "one parse starts, once the set is known", ~block.start.valid | params.settled & ~started
    )
    check_streams(b, block)

    node = b.constant(len(block.node.addr), "node")
    b.assume("the watched node is in the tree", node != 0)
    held, write = watch(b, ram, node), ram.write
    first_leaf = params(lambda p: 1 << p.tree_height)
    places = write.en & (write.addr >= first_leaf)
    placed = b.count(places, (1 << len(dut.placed)) - 1)
    state = dut.state
    with b.m.If(places | (state == ParseState.VALUE)):
        b.check(
            "the position is below t", write.addr < params(lambda p: (1 << p.tree_height) + p.t)
        )
        b.check("the position is new", (write.addr != node) | (held == 0))
    with b.m.If(write.en):
        b.check(
            "the value is from 1 to s-1", (write.data != 0) & (write.data < params(lambda p: p.s))
        )

    challenged_below = b.since(places & at_or_above(node, write.addr))
    with b.m.If(started & idle):
        b.check("exactly w positions", placed == params(lambda p: p.w))
        b.check("marked exactly above challenged leaves", (held != 0) == challenged_below)
        b.cover("an inner node is marked", (held != 0) & (node < first_leaf))
        b.cover("a leaf is not", (held == 0) & (node >= first_leaf))
    asked = b.past(idle & (block.node.addr == node), block.latency)
    b.check("the answer is the node's", ~asked | (block.node.data == b.past(held, block.latency)))

    index = Signal(range(WORD_BYTES))
    b.m.d.sync += index.eq(index + dut.take)
    with b.m.If(dut.take | dut.fresh & ~idle):
        b.check(
            "bytes come in order",
            block.i.valid & (dut.byte == block.i.payload.word_select(index, 8)),
        )
    b.check("a word goes with its last byte", block.i.ready == dut.take & (index == WORD_BYTES - 1))

    on_its_way = (state == ParseState.MARK) & at_or_above(node, write.addr)
    b.check("invariant: start", started | idle & (placed == 0) & (index == 0) & ~challenged_below)
    looking = b.count(1, block.latency + 1, clear=state != ParseState.LOOK_UP)
    b.check("invariant: settled", params.settled | ~started)
    b.check(
        "invariant: look-up",
        dut.looked_up == (looking == block.latency),
    )
    b.check("invariant: mark", (challenged_below | on_its_way) == ((held != 0) | on_its_way))
    b.check("invariant: climb", ~on_its_way | places | challenged_below)
    with b.m.If(~idle):
        b.check("invariant: count", (dut.placed == placed + places) & (dut.index == index))
        b.check(
            "invariant: weight", dut.placed + (state != ParseState.MARK) <= params(lambda p: p.w)
        )
        b.check("invariant: state", state.as_value() <= ParseState.MARK)
        b.check(
            "invariant: leaf",
            (state == ParseState.LOW_BYTE)
            | (state == ParseState.MARK)
            | (write.addr >= first_leaf),
        )
        b.check("invariant: node", (state != ParseState.MARK) | (write.addr != 0))
    return b


def test_challenge():
    prove(challenge_bench(), METHOD)


def test_a_parser_that_repeats_a_position_fails():
    bug = Bug(Challenge, "exists & (tree.read.data == 0)", "exists")
    refute(challenge_bench, bug, "position_is_new", METHOD)
