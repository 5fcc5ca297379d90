"""The systemizer's handshakes and timing, for any n. Its memories and arithmetic give anything."""

from functools import partial

import pytest
from amaranth import Cat, Mux, Signal

from formal.bench import Bench
from formal.instances import FIELD, MAX_N
from formal.planted import Bug
from formal.runner import bit_induction, prove, refute
from formal.streams import check_streams, fires, stream_ports
from meds_hw.gateware.counters import Counter
from meds_hw.gateware.field.invert import Inverter
from meds_hw.gateware.field.reduce import Reducer
from meds_hw.gateware.linalg.elimination.pivot import PivotSearch
from meds_hw.gateware.linalg.elimination.unload import Unloader
from meds_hw.gateware.linalg.systemizer import Systemizer
from meds_hw.gateware.storage.ram import Ram

BUILDS = [
    pytest.param(8, True, id="8-inverse"),
    pytest.param(8, False, id="8-rank"),
    pytest.param(4, True, id="4-inverse", marks=pytest.mark.slow),
    pytest.param(4, False, id="4-rank", marks=pytest.mark.slow),
]
STILL = 20
"""The longest that the block may be at work without an operation or an offer."""

METHOD = bit_induction(STILL + 2)


def add_systemizer(b, n, lanes, inverse, name="dut"):
    block = Systemizer(FIELD, MAX_N, lanes, inverse)
    dut = b.add(block, name=name, hollow=[Ram, Reducer, Inverter])
    b.m.d.comb += [block.n.eq(n), block.scrub.active.eq(0)]
    b.assume("n settles first", b.past(1, 2) | ~block.i.valid)
    b.hint((n == 4) & (block.i.valid == b.past(1, 2)))
    for _, port, is_output in stream_ports(block):
        if is_output:
            b.hint(port.ready == b.past(port.valid))
    return block, dut


def any_size(b):
    return Cat(0, b.constant(range(2, MAX_N // 2 + 1), "half_n"))


class Raster:
    """Counts the pairs of an n×n matrix."""

    def __init__(self, b, step, n, name):
        last = (n - 1)[: len(n)]
        self.pair = Counter(b.m, step, last[1:], name=f"{name}_pair")
        self.row = Counter(b.m, self.pair.carry, last, name=f"{name}_row")
        self.ends, self.begun = self.row.carry, Cat(self.pair.value, self.row.value).any()
        b.check(f"invariant: {name}", (self.pair.value <= last[1:]) & (self.row.value <= last))


def handshake_bench(lanes, inverse):
    b = Bench()
    n = any_size(b)
    block, dut = add_systemizer(b, n, lanes, inverse)
    check_streams(b, block)

    taken = Raster(b, fires(block.i), n, "taken")
    undecided = b.since(taken.ends, fires(block.verdict))
    b.check("one verdict, after the last pair", ~block.verdict.valid | undecided)
    b.check("takes exactly one matrix", ~(undecided & block.i.ready))
    b.check("takes it without a pause", ~taken.begun | block.i.ready)
    b.check("busy is true", block.busy == taken.begun | ~block.i.ready)
    b.cover("ready for another", b.since(fires(block.verdict)) & block.i.ready)

    op = dut.schedule.operation
    moves = block.i.ready | op.update | op.scale | block.verdict.valid
    if inverse:
        owed = check_output(b, block, dut.unloader, n)
        moves |= dut.unloader.completes | block.o.valid
    b.check_within("never stands still", ~moves, STILL)

    schedule, loading = dut.schedule, block.i.ready
    updating, final, quiet = schedule.updating, schedule.final, schedule.quiet
    place = Cat(schedule.pair_counter.value, Mux(loading, schedule.row, 0))
    working = updating | op.update | op.scale
    token, scaled = pivot_token(b, dut, inverse)
    b.invariants(
        [
            (1, place == Cat(taken.pair.value, taken.row.value)),
            (1, token.any() & (token & (token - 1) == 0)),
            (1, undecided == ~loading & (~final | block.verdict.valid)),
            (loading, ~working & ~final & ~scaled),
            (schedule.fresh, updating),
            (block.verdict.valid, final),
            (op.candidate, op.load ^ op.update),
            (op.scale, ~op.update & ~op.load),
        ]
    )
    if inverse:
        unloader = dut.unloader
        enable, answered = unloader.enable, final & ~block.verdict.valid
        b.invariants(
            [
                (1, owed == answered & ~unloader.asked),
                (enable, answered & quiet & ~working),
            ]
        )
    return b


def pivot_token(b, dut, inverse):
    """Where the work on the next pivot stands, as one bit for each place that it passes.

    Also whether it has reached the scaling.
    """
    schedule, search, op = dut.schedule, dut.search, dut.schedule.operation
    searching = [stage.candidate & stage.last for stage in dut.ops[1:] + dut.lanes.ops[1:]]
    scaling = [b.past(op.scale & op.last, k + 1) for k in range(dut.lanes.latency - 2)]
    scaled = Cat(op.scale, *scaling, schedule.is_scaled) if inverse else Cat()
    token = Cat(
        schedule.loading & (schedule.row == 0),
        schedule.fresh,
        op.candidate & (op.update | op.last),
        *searching,
        search.ending,
        search.done,
        schedule.has_pivot,
        scaled,
        schedule.final,
    )
    return token, scaled.any()


def check_output(b, block, unloader, n):
    """Exactly n²/2 pairs are read, after the verdict, and all of them come out through the queue.

    That they keep their order there is the `Fifo`'s own proof. Returns whether reads are still due.
    """
    reads, coming, fifo = unloader.completes, unloader.coming, unloader.fifo
    read = Raster(b, reads, n, "read")
    owed = b.since(fires(block.verdict), read.ends)
    b.check("reads exactly one matrix", ~reads | owed)
    b.check("every read is queued", fifo.i.valid == b.past(reads, len(coming) - 1))
    b.check("the queue has room", ~fifo.i.valid | fifo.i.ready)

    level = fifo.level
    under_way = Signal(range(len(level) + 3))
    b.m.d.sync += under_way.eq(under_way + reads - fires(block.o))
    b.check("invents nothing", ~block.o.valid | (under_way != 0))
    b.check("gives everything before the next matrix", ~block.i.ready | ~owed & (under_way == 0))

    column = unloader.column.value
    place = Cat(column[-len(read.pair.value) :], unloader.row.value)
    b.check("invariant: read", place == Cat(read.pair.value, read.row.value))
    b.check("invariant: level", (level >> 1) & ~level == 0)
    b.check("invariant: under way", under_way == sum([*coming[1:], *level, block.o.valid]))
    b.check("invariant: enable", unloader.enable | (under_way == 0) & ~column.any() & ~read.begun)
    b.check("invariant: asked", ~unloader.asked | ~column.any() & ~read.begun)
    return owed


@pytest.mark.parametrize(("lanes", "inverse"), BUILDS)
def test_handshakes(lanes, inverse):
    prove(handshake_bench(lanes, inverse), METHOD, cover_depth=220)


def test_a_systemizer_that_leaves_pairs_behind_fails():
    bug = Bug(Unloader, " & fifo.empty", "")
    refute(partial(handshake_bench, 8, True), bug, "gives_everything", METHOD)


def timing_bench(lanes, inverse):
    """Two copies get the same size and handshakes, but their own primes and entries."""
    b = Bench()
    n = any_size(b)
    (left, _), (right, _) = (add_systemizer(b, n, lanes, inverse, name) for name in "xy")
    b.check("same busy", left.busy == right.busy)
    for (name, x, is_output), (_, y, _) in zip(
        stream_ports(left), stream_ports(right), strict=True
    ):
        given, driven = ("ready", "valid") if is_output else ("valid", "ready")
        b.m.d.comb += getattr(y, given).eq(getattr(x, given))
        b.check(f"same {name} {driven}", getattr(x, driven) == getattr(y, driven))
    b.cover(
        "only one is singular", fires(left.verdict) & left.verdict.payload & ~right.verdict.payload
    )
    return b


@pytest.mark.parametrize(("lanes", "inverse"), BUILDS)
def test_timing_is_independent_of_the_data(lanes, inverse):
    prove(timing_bench(lanes, inverse))


def test_a_search_that_ends_only_on_a_hit_fails():
    bug = Bug(PivotSearch, "op.last, ending)", "op.last, ending[0], ending[1] & hit)")
    refute(partial(timing_bench, 8, False), bug, "same")
