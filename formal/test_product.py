"""The product array, its arithmetic and its row buffer."""

from itertools import product

import pytest
from amaranth import Const, Mux, Signal, Value

from formal.bench import Bench
from formal.memories import queued
from formal.planted import planted
from formal.runner import bit_induction, induction, pdr, prove, refute
from formal.streams import check_streams, fires
from meds_hw.config import PRESETS
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.linalg.product.array import ProductArray
from meds_hw.gateware.linalg.product.geometry import Geometry, Side
from meds_hw.gateware.linalg.product.lane import Unit
from meds_hw.gateware.linalg.product.rows import RowBuffer
from meds_hw.gateware.linalg.product.winograd import Accumulator

SMALL = Field((3,))
"""Two bits of data are enough to tell matrices and places apart."""


def overflow_bench():
    """A unit's term is exact modulo 2^width, and n products of elements stay below 2^width.

    So what remains of a chain's sum after Winograd's corrections is the dot product itself.
    """
    config = PRESETS["fast"]
    geometry = Geometry(Field(config.primes), config.max_n, config.parallelism, Side.LEFT)
    b, unit, accumulator = Bench(), Unit(geometry, chained=True), Accumulator(geometry)
    b.add(unit, name="unit")
    b.add(accumulator, name="accumulator")
    m, q = b.m, max(config.primes)

    x, y = ([b.past(entry, 4) for entry in pair] for pair in (unit.x, unit.y))
    term = (x[1] + y[0]) * (x[0] + y[1]) + b.past(unit.i, 2)
    b.check("no sum wraps before its product", unit.o == term[: geometry.sum_width])

    factors = [b.past(entry) for entry in accumulator.x]
    product, more = b.past(factors[0] * factors[1]), b.past(accumulator.more, 2)
    terms, bound, exact = Signal(range(config.max_n + 1)), Signal(40), Signal(40)
    m.d.sync += [
        terms.eq(Mux(more, terms, 0) + 1),
        bound.eq(Mux(more, bound, 0) + (q - 1) ** 2),
        exact.eq(Mux(more, exact, 0) + product),
    ]
    b.assume("entries are reduced", (accumulator.x[0] < q) & (accumulator.x[1] < q))
    b.assume("a sum has n terms", ~more | (terms < config.max_n))
    b.check("terms are counted", (terms <= config.max_n) & (bound == terms * (q - 1) ** 2))
    b.check("terms are bounded", (product <= (q - 1) ** 2) & (exact <= bound))
    b.check("the accumulator does not overflow", accumulator.o == exact)
    b.check("the reducers' bound holds", exact <= geometry.largest_sum(q))
    b.hint((accumulator.x[0] == q - 1) & (accumulator.x[1] == q - 1) & (Value.cast(unit.y) == 0))
    b.hint(Value.cast(unit.x) == 0)
    b.cover("the largest sum", accumulator.o == geometry.largest_sum(q))
    return b


def test_no_sum_overflows():
    prove(overflow_bench(), induction(4), cover_depth=36)


def test_sums_that_are_a_bit_too_narrow_fail():
    with planted(Geometry, "primes)).bit_length()", "primes)).bit_length() - 1"):
        refute(overflow_bench(), "overflow")


def array_bench(parallelism, side, n):
    """Every strip gives its blocks once, on time and with its tag, from the Y that is its own."""
    geometry, fetch_latency = Geometry(SMALL, n, parallelism, side), 1
    b, array = Bench(), ProductArray(geometry, 1, fetch_latency)
    dut = b.add(array)
    m, strip, datapath = b.m, array.strip, dut.part("datapath")
    m.d.comb += [array.scrub.active.eq(0), array.n.eq(n)]
    b.assume("n settles first", b.past(1) | ~array.matrix.valid)
    check_streams(b, array)
    started, steps = fires(strip), n // geometry.outputs

    def check_run(name, port, latency, length):
        since = [b.past(started, latency + index) for index in range(length)]
        b.check(f"{name} runs only for a strip", port.valid == (sum(since) != 0))
        for index, now in enumerate(since):
            tag = b.past(strip.payload.tag, latency + index)
            right = (port.index == index) & (port.last == (index == length - 1)) & (port.tag == tag)
            b.check(f"{name} gives block {index}", ~now | right)

    check_run("fetch", array.fetch, 1, n // 2)
    check_run("o", array.o, array.latency, steps)

    tags, xi = dut.part("tags").block, datapath.part("xi_queue").block
    xi_wait = datapath["summed"] - 1 - datapath["ready"] + steps - n // 2
    for name, queue, wait in [("tags", tags, array.latency + steps - 2), ("xi", xi, xi_wait)]:
        b.check(f"{name} leave on time", queue.front == b.past(queue.tail, wait))
        b.check(f"{name} are not overwritten", ~queue.push | ((queue.tail + 1)[:-1] != queue.front))
    b.cover("a result", array.o.valid & array.o.last & array.o.tag)
    return b


def matrix_bench(parallelism, side, n):
    """Each entry of a Y is its number, and each step must find the right number in every lane."""
    geometry, fetch_latency = Geometry(SMALL, n, parallelism, side), 3
    b, array = Bench(), ProductArray(geometry, 1, fetch_latency)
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
    with m.If(dut["free"]):
        m.d.sync += current.eq(using[1])
    for lane in range(geometry.lanes):
        wait = fetch_latency + 2 + 2 * lane
        for bank, y in enumerate(dut[f"datapath.lane{lane}.y"]):
            right = y[0] == b.past(current, wait)
            b.check(f"lane {lane} bank {bank} holds its Y", ~b.past(array.busy, wait) | right)
    b.cover("a slot is used again", array.busy & current)
    return b


@pytest.mark.parametrize(
    ("parallelism", "side", "n"),
    [(4, Side.RIGHT, 4), pytest.param(2, Side.LEFT, 6, marks=pytest.mark.slow)],
)
def test_strips(parallelism, side, n):
    prove(array_bench(parallelism, side, n), pdr(k=6 * n))


@pytest.mark.slow
def test_matrices():
    prove(matrix_bench(4, Side.RIGHT, 4))


def test_a_matrix_released_too_early_fails():
    with planted(ProductArray, "step.last & release", "step.first & step.zero"):
        refute(matrix_bench(4, Side.RIGHT, 4), "holds_its_Y")


def add_rows(b, parallelism, n):
    """The producer numbers the wanted pairs in the order in which they must come out."""
    geometry, half, name = (
        Geometry(SMALL, n, parallelism, Side.RIGHT),
        n // 2,
        f"p{parallelism}n{n}",
    )
    words = -(-half // geometry.rows)
    rows = RowBuffer(geometry, 0, depth=1 << (2 * words - 1).bit_length(), strips=2)
    dut = b.add(rows, name=name)
    m, i, beat = b.m, rows.i, rows.o.payload
    m.d.comb += [rows.scrub.active.eq(0), rows.n.eq(n)]
    check_streams(b, rows, prefix=name)

    promised, column, base = Signal(2), Signal(range(half)), Signal(2)
    note, following = Signal(i.note.shape(), init={"wanted": 1}), b.any(i.note.shape(), "note")
    valid = b.any(1) & (promised != 0)
    b.assume("commit needs room", ~rows.commit | (rows.room & b.past(1, 2)))
    b.assume("a row is wanted", following.wanted != 0)
    m.d.comb += [i.valid.eq(valid), i.last.eq(column == half - 1), i.odd.eq(column[0])]
    m.d.comb += i.note.eq(note)
    m.d.sync += promised.eq(promised + rows.commit - (valid & i.last))
    start = base
    for row in range(geometry.rows):
        m.d.comb += i.block[row][0].eq(start + column)
        start += Mux(note.wanted[row], half, 0)
    with m.If(valid):
        m.d.sync += column.eq(Mux(i.last, 0, column + 1))
        with m.If(i.last):
            m.d.sync += [base.eq(start), note.eq(following)]

    due = Signal(2)
    with m.If(fires(rows.o)):
        m.d.sync += due.eq(due + 1 + beat.both)
    right = (beat.pairs[0][0] == due) & (~beat.both | (beat.pairs[-1][0] == (due + 1)[:2]))
    b.check("pairs keep their order", ~rows.o.valid | right)
    b.check_within("nothing is left inside", (due != base) & ~rows.o.valid, 3)
    b.cover("full", ~rows.room & rows.o.valid & (promised == 0))

    first = due + Mux(rows.o.valid, 1 + beat.both, 0)
    b.check("invariant: all are inside", base == account(b, dut, half, first, promised, column))
    b.invariants([(1, column < half), (1, note.wanted != 0), (column, promised != 0)])


def account(b, dut, half, number, promised, written):
    """Invariants: from `number` on, each pair is where the buffer will look for it.

    `written` blocks of the next strip are there. Gives the number of its first pair.
    """
    rows, plan, column, second = dut.block, dut["plan"], dut["column"], dut["second"]
    places, slots = len(rows.queues), rows.slots
    queues = {(r, p): rows.queues[r][p] for r in range(places) for p in range(places)}
    held = dict.fromkeys(queues, Const(0))

    def wire(value, width):
        signal = Signal(width)
        b.m.d.comb += signal.eq(value)
        return signal

    def expect(key, present, number):
        queue = queues[key]
        address = wire(queue.front + held[key], len(queue.front))
        pending = b.past(queue.push) & (b.past(queue.tail) == address)
        word = dut.word("row{}_place{}.cells".format(*key), address)
        b.invariants([(present, Mux(pending, b.past(queue.data[0]), word[:2]) == number[:2])])
        held[key] = wire(held[key] + present, 4)

    def strip(number, wanted, unread, stored=lambda index: 1):
        for row, index in product(range(places), range(half)):
            counts = wanted[row] & unread(row, index)
            place = (index + row * half * wanted[0])[: places - 1]
            for p in range(places):
                expect((row, p), counts & stored(index) & (place == p), number)
            number = wire(number + counts, 2)
        return number

    for place in range(places):
        for row in range(places):
            expect((row, place), plan.used[place] & (plan.row[place] == row), number)
        number = wire(number + plan.used[place], 2)

    notes = [(used, slots.note.shape()(note)) for used, note in queued(b, dut.part("slots.notes"))]
    reading, note = notes[0]
    current = second | ~note.wanted[0]
    number = strip(
        number,
        note.wanted & reading.replicate(places),
        lambda row, index: (current < row) | ((current == row) & (column <= index)),
    )
    words = -(-half // places)
    b.invariants((~plan.ends, count <= words) for count in held.values())
    for used, later in notes[1:]:
        number = strip(number, later.wanted & used.replicate(places), lambda *_: 1)
    strip(number, rows.i.note.wanted, lambda *_: 1, lambda index: written > index)

    in_use = promised + sum(used for used, _ in notes) + plan.ends
    b.invariants(
        [
            (1, slots.used == in_use + slots.release + dut["slots.released"]),
            (1, (slots.used <= 2) & (slots.room == (slots.used != 2))),
            (1, (column < half) & (column[: places - 1] == (second & half)[: places - 1])),
            (second, reading & note.wanted.all() & (places == 2)),
            (column, reading),
            (plan.ends, (column == 0) & ~second),
            (plan.ends | plan.used[-1], plan.used[0]),
            (plan.used[0] & ~plan.ends, reading),
            *((used, note.wanted != 0) for used, note in notes),
            *((1, q.tail == (q.front + held[key])[: len(q.tail)]) for key, q in queues.items()),
        ]
    )
    return number


def rows_bench(*instances):
    b = Bench()
    for parallelism, n in instances:
        add_rows(b, parallelism, n)
    return b


def test_rows():
    prove(rows_bench((4, 6), (4, 4), (2, 4)), bit_induction(5), cover_depth=20)


def test_a_second_row_that_ignores_the_first_fails():
    with planted(RowBuffer, "row & i.note.wanted[0] & half[0]", "row & half[0]"):
        refute(rows_bench((4, 6)), "order")
