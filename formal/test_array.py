"""The product array: its strips, and the two matrices that it holds."""

from dataclasses import replace
from functools import partial

import pytest
from amaranth import Cat, Mux, Signal

from formal.bench import Bench
from formal.instances import FIELD, MAX_N, any_even_size
from formal.planted import Bug
from formal.runner import prove, refute, split_induction
from formal.streams import check_streams, fires
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.field.reduce import Reducer
from meds_hw.gateware.linalg.product.array import ProductArray
from meds_hw.gateware.linalg.product.geometry import ProductGeometry, Side
from meds_hw.gateware.linalg.product.lane import Lane
from meds_hw.gateware.linalg.product.winograd import Accumulator

FULL = ProductGeometry(FIELD, MAX_N, 4, Side.LEFT)
SMALL = ProductGeometry(Field((3,)), 4, 4, Side.RIGHT)
FETCH_LATENCY, TAG_BITS = 3, 16
LONG_AGO = 63
"""Where the bench's timers stop: later than two strips can take."""

STRIPS_METHOD, LOADING_METHOD = split_induction(8), split_induction(6)


def add_array(b, geometry, hollow):
    array = ProductArray(geometry, TAG_BITS, FETCH_LATENCY)
    dut, n = b.add(array, hollow=hollow), any_even_size(b, geometry.max_n)
    b.m.d.comb += [array.scrub.active.eq(0), array.n.eq(n)]
    b.assume("n settles first", b.past(1) | ~array.matrix.valid)
    check_streams(b, array)
    return array, dut, n


def check_sequencer(b, array, dut, steps, half):
    """A strip runs through its steps from the cycle after it starts. Gives (running, step, tag)."""
    m, started, step = b.m, fires(array.strip), dut.step
    running, index, tag = Signal(), Signal.like(step.index), Signal(TAG_BITS)
    last = index == steps - 1
    with m.If(started):
        m.d.sync += [running.eq(1), index.eq(0), tag.eq(array.strip.payload.tag)]
    with m.Elif(running):
        m.d.sync += [running.eq(~last), index.eq(index + 1)]
    b.check("no strip cuts another short", ~(started & running) | last)
    b.check("blocks are fetched for a strip", array.fetch.valid == (running & (index < half)))
    fetch = array.fetch
    right = (fetch.index == index) & (fetch.last == (index == half - 1)) & (fetch.tag == tag)
    b.check("blocks are fetched in order", ~fetch.valid | right)
    b.invariants(
        [
            (1, running == (array.busy & ~step.zero)),
            (1, dut.free == (~array.busy | step.last)),
            (running, (step.index == index) & (fetch.tag == tag)),
            (array.busy, (step.index < steps) & (step.last == (step.index == steps - 1))),
            (array.busy, step.first == (step.index == 0)),
            (array.busy, step.block == (step.index < half)),
            (array.busy, step.last_block == (step.index == half - 1)),
        ]
    )
    return running, index, tag


def count_strips(b, ended, queue):
    """For a history of strips' ends, their number before each cycle, as an address of `queue`."""
    count = Signal.like(queue.tail)
    b.m.d.sync += count.eq(count + ended[0])
    counts = b.history(count, len(ended) - 1)
    for age in range(1, len(ended)):
        since = (count - counts[age])[: len(count)]
        b.check("a strip takes two cycles or more", since <= (age + 1) // 2)
        b.invariants([(1, counts[age - 1] == (counts[age] + ended[age])[: len(count)])])
    return counts


def strips_bench(geometry):
    """Every strip is fetched once, and gives its blocks once: in order, on time, with its tag."""
    b = Bench()
    array, dut, n = add_array(b, geometry, hollow=[Lane, Reducer, Accumulator])
    datapath, step, wait = dut.datapath, dut.step, array.latency - 1
    running, index, tag = check_sequencer(b, array, dut, n // geometry.outputs, n // 2)

    spec = Cat(index, index == n // geometry.outputs - 1)
    runs, places, tags = (b.history(value, wait) for value in (running, spec, tag))
    o = array.o
    b.check("blocks come out for a strip", o.valid == runs[-1])
    b.check("blocks come out in order", ~o.valid | (Cat(o.index, o.last) == places[-1]))
    ends = b.history(array.busy & step.last, wait)
    for age, (valid, inner) in enumerate(
        zip(datapath.valids, datapath.steps, strict=True), FETCH_LATENCY
    ):
        b.invariants(
            [(1, Cat(runs[age], ends[age]) == Mux(valid, Cat(~inner.zero, inner.last), 0))]
        )
        b.invariants([(runs[age], Cat(inner.index, inner.last) == places[age])])

    # The solver picks any one address of the queue to follow.
    queue, address = dut.tags, b.constant(len(dut.tags.tail))
    counts = count_strips(b, [run & end for run, end in zip(runs, ends, strict=True)], queue)
    b.check("blocks keep their tag", ~o.valid | (queue.front != address) | (o.tag == tags[-1]))
    stored = b.word(queue.cells, address)
    for age in range(1, wait + 1):
        same_strip = runs[age] & (counts[age] == counts[0])
        b.invariants([(same_strip, running & ~step.first & (tag == tags[age]))])
        if age > 1:
            b.invariants([(runs[age] & (counts[age] == address), stored == tags[age])])
    b.check("tags leave on time", queue.front == counts[-1])
    b.invariants([(1, queue.tail == (counts[0] + (running & ~step.first))[: len(address)])])

    # The bound on strips per cycle is also what keeps this queue from overflowing.
    xi = datapath.xi_queue
    pushed, popped = FETCH_LATENCY + datapath.xi_pushed, FETCH_LATENCY + datapath.xi_popped
    counts = count_strips(b, ends[: popped + 1], xi)
    summed = (counts[0] + (array.busy & ~step.block))[: len(xi.tail)]
    b.check("ξ enters on time", xi.tail == b.past(summed, pushed))
    b.check("ξ leaves on time", xi.front == counts[-1])
    b.check("ξ is not overwritten", ~xi.push | ((xi.tail + 1)[:-1] != xi.front))

    b.hint(n == 4)
    b.cover("a result", o.valid & o.last & o.tag.all())
    return b


def loading_bench(geometry):
    """Each pair of a Y goes to its place once, and only when no step can still read that place."""
    b = Bench()
    array, dut, n = add_array(b, geometry, hollow=[Lane, Reducer, Accumulator])
    m, taken, step, steps = b.m, fires(array.matrix), dut.step, n // geometry.outputs
    running, *_ = check_sequencer(b, array, dut, steps, n // 2)

    row, column = Signal(range(MAX_N)), Signal(range(MAX_N // 2))
    loaded, released = Signal(2), Signal(2)  # Whole matrices, modulo 4.
    with m.If(taken):
        m.d.sync += column.eq(column + 1)
        with m.If(column == n // 2 - 1):
            m.d.sync += [column.eq(0), row.eq(row + 1)]
            with m.If(row == n - 1):
                m.d.sync += [row.eq(0), loaded.eq(loaded + 1)]
    with m.If(fires(array.strip) & array.strip.payload.release):
        m.d.sync += released.eq(released + 1)
    held, begun = (loaded - released)[:2], Cat(row, column).any()
    b.check("a matrix is taken whole", array.matrix.ready | ~begun)
    b.check("a strip has a whole matrix", ~array.strip.ready | held.matches(1, 2))
    waited = b.count(1, LONG_AGO, clear=array.strip.ready | (held == 0), name="waited")
    b.check("a strip waits for two others at most", waited <= 2 * steps + 1)

    head = dut.datapath.lanes[0].i
    write, control, banks = head.write, head.control, len(head.write.banks)
    lane, index = (column, row // banks) if geometry.side is Side.LEFT else (row // banks, column)
    b.check("each pair is written once", write.banks == b.past(taken << row % banks))
    place = Cat(write.lane == b.past(lane), write.address[:-1] == b.past(index))
    right = place.all() & (write.address[-1] == b.past(loaded[0]))
    right &= write.pair.as_value() == b.past(array.matrix.payload)
    b.check("each pair is written to its place", (write.banks == 0) | right)
    own = b.latest(released[0], dut.free)
    b.check("a step reads its own matrix", ~array.busy | (step.slot == own))

    # A step takes 2k cycles to reach lane k and a write takes k, so a write must start k later.
    reading = b.past(array.busy, FETCH_LATENCY + 1)
    for slot in (0, 1):
        read = reading & (control.address[-1] == slot)
        age = b.count(1, LONG_AGO, clear=read, name="age")
        with m.If(write.banks.any() & (write.address[-1] == slot)):
            b.check("no write overtakes a step", ~read & (age + 1 >= write.lane))
        b.invariants([(loaded[0] == slot, age + 1 >= row + column)])

    calibrated, closing = dut.calibrated, running & dut.release
    leaving = sum(b.history(closing & step.last, FETCH_LATENCY)[1:]) + closing
    vacant, waiting = dut.vacant.level, dut.loaded.level
    b.invariants(
        [
            (1, (dut.row.value == row) & (dut.column.value == column)),
            (1, (row < n) & (column < n // 2)),
            (1, (dut.write_slot == loaded[0]) & (dut.read_slot == released[0])),
            (array.busy & step.zero, ~dut.release),
            (1, (vacant != 2) & (waiting != 2)),
            (1, held == sum(waiting) + calibrated),
            (1, sum(vacant) + held + leaving == 2),
            (array.busy, (own == (released[0] ^ closing)) & (calibrated == ~closing)),
            (array.busy & calibrated, waited <= step.index + Mux(step.zero, steps + 1, 0)),
            (closing, waited <= step.index),
            (~array.busy, waited <= Mux(calibrated, 2 * steps + 1, 0)),
        ]
    )
    b.hint(n == 4)
    b.cover("a slot is used again", taken & (loaded == 2))
    return b


def lanes_bench():
    """Each entry of a Y is its number, and each step must find the right number in every lane."""
    b, array, n = Bench(), ProductArray(SMALL, 1, FETCH_LATENCY), SMALL.max_n
    dut = b.add(array)
    m, strip = b.m, array.strip
    m.d.comb += [array.scrub.active.eq(0), array.n.eq(n)]
    b.assume("n settles first", b.past(1) | ~array.matrix.valid)

    pairs, loading, using = Signal(range(n * n // 2)), Signal(2), Signal(2)
    with m.If(fires(array.matrix)):
        m.d.sync += pairs.eq(pairs + 1)
        with m.If(pairs == n * n // 2 - 1):
            m.d.sync += [pairs.eq(0), loading.eq(loading + 1)]
    with m.If(fires(strip) & strip.payload.release):
        m.d.sync += using.eq(using + 1)
    m.d.comb += array.matrix.payload[0].eq(loading[1])
    b.check("a matrix is taken whole", array.matrix.ready | (pairs == 0))

    current = Signal()
    with m.If(dut.free):
        m.d.sync += current.eq(using[1])
    for lane in range(SMALL.lanes):
        wait = FETCH_LATENCY + 2 + Lane.SKEW * lane
        for bank, y in enumerate(dut.datapath.lanes[lane].y):
            right = y[0] == b.past(current, wait)
            b.check(f"lane {lane} bank {bank} holds its Y", ~b.past(array.busy, wait) | right)
    b.cover("a slot is used again", array.busy & current)
    return b


GEOMETRIES = [replace(FULL, parallelism=p, side=side) for p in (4, 2) for side in Side]
IN_THE_CORES = [
    pytest.param(
        each, marks=[pytest.mark.slow] * (index > 0), id=f"{each.parallelism}{each.side.name}"
    )
    for index, each in enumerate(GEOMETRIES)
]


@pytest.mark.parametrize("geometry", IN_THE_CORES)
def test_strips(geometry):
    prove(strips_bench(geometry), STRIPS_METHOD)


@pytest.mark.parametrize("geometry", IN_THE_CORES)
def test_loading(geometry):
    prove(loading_bench(geometry), LOADING_METHOD)


@pytest.mark.slow
def test_lanes():
    prove(lanes_bench())


def test_a_matrix_released_too_early_fails():
    bug = Bug(ProductArray, "step.last & release", "step.first & step.zero")
    refute(partial(loading_bench, FULL), bug, "overtakes", LOADING_METHOD)


def test_a_tag_that_leaves_a_step_early_fails():
    bug = Bug(ProductArray, "done & datapath.done_step.last", "done & datapath.done_step.first")
    refute(partial(strips_bench, FULL), bug, "keep_their_tag", STRIPS_METHOD)
