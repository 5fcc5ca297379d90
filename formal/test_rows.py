"""The buffer that turns strips of rows into a stream."""

from functools import partial

import pytest
from amaranth import Cat, Const, Mux, Signal, Value
from amaranth.lib import data

from formal.bench import Bench
from formal.instances import FIELD, MATRIX_SIZES, MAX_N
from formal.memories import queued
from formal.planted import Bug
from formal.runner import prove, refute, split_induction
from formal.streams import check_streams, fires
from meds_hw.gateware.linalg.product.geometry import ProductGeometry, Side
from meds_hw.gateware.linalg.product.rows import RowBuffer
from meds_hw.gateware.linalg.product.stage import RightProduct

TAG = data.StructLayout({"serial": 5, "wanted": 2, "last": 1, "start": 8})
"""What the bench sends along with a strip. `start` counts the earlier pairs in the chosen queue."""

WHOLE_STRIP = 32
"""A step that is longer than the pairs of any strip."""

METHOD = split_induction(2)


class RowsBench:
    """The buffer of a full-size stage, and any one pair in it: by row, column and place.

    It is in the strip numbered 0, and the numbers start anywhere. Columns take 4 bits, the
    numbers of strips and of their pairs 5, and places in a queue 8, which is more than any has.
    """

    def __init__(self, parallelism, n):
        self.b = b = Bench()
        geometry = ProductGeometry(FIELD, MAX_N, parallelism, Side.RIGHT)
        self.block = RightProduct(geometry, TAG).rows
        self.dut = b.add(self.block)
        b.m.d.comb += [self.block.scrub.active.eq(0), self.block.n.eq(n)]
        check_streams(b, self.block)
        self.width, self.half = geometry.rows, Const(n // 2, 4)
        self.column = b.constant(4, "column")
        self.row, self.place = (b.constant(1, "which") & (self.width - 1) for _ in range(2))
        self.begun = b.past(1)
        self.settled = b.past(self.begun)
        b.invariants([(self.settled, self.begun), (self.begun, self.dut.half == self.half)])
        b.assume("the watched column exists", self.column < self.half)

    def wire(self, value, shape):
        signal = Signal(shape)
        self.b.m.d.comb += signal.eq(value)
        return signal

    def pairs(self, tag):
        """A strip's wanted pairs, which are numbered from 0 in the order of their rows."""
        return self.wire(self.half << tag.wanted.all(), 5)

    def row_start(self, tag):
        return Mux(self.row & tag.wanted[0], self.half, 0)

    def number(self, tag):
        """The chosen pair's number in a strip."""
        return self.wire(self.row_start(tag) + self.column, 5)

    def has_it(self, tag):
        there = tag.wanted.bit_select(self.row, 1) & (self.number(tag) % self.width == self.place)
        return self.wire((tag.serial == 0) & there, 1)

    def address(self, tag, number):
        """How far the chosen queue has moved after the pairs before `number`."""
        first = self.row_start(tag)
        end = Mux(number < first, first, Mux(number > first + self.half, first + self.half, number))
        before, after = (
            (each + self.width - 1 - self.place) // self.width for each in (first, end)
        )
        return self.wire(tag.start + Mux(tag.wanted.bit_select(self.row, 1), after - before, 0), 8)


def produce(r):
    """Any producer that keeps the contract. Gives its tag, its column and the strips it owes."""
    b, m, i = r.b, r.b.m, r.block.i
    promised, column, tag = Signal(5), Signal(4), Signal(TAG, init={"wanted": 1})
    b.relies_on("blocks come in order, for committed strips only")
    wanted = b.any(r.width, "wanted")
    b.assume("a strip is committed only with room", ~r.block.commit | (r.block.room & r.settled))
    b.assume("a strip has a wanted row", wanted != 0)
    m.d.comb += [
        i.valid.eq(b.any(1) & (promised != 0)),
        i.last.eq(column == r.half - 1),
        i.odd.eq(column[0]),
        i.note.wanted.eq(tag.wanted),
        i.note.last.eq(tag.last),
        i.note.tag.eq(tag),
        Value.cast(i.block).eq(b.any(len(Value.cast(i.block)), "block")),
    ]
    m.d.sync += promised.eq(promised + r.block.commit - (i.valid & i.last))
    end = r.address(tag, r.pairs(tag))
    with m.If(i.valid):
        m.d.sync += column.eq(Mux(i.last, 0, column + 1))
        with m.If(i.last):
            m.d.sync += [tag.serial.eq(tag.serial + 1), tag.start.eq(end)]
            m.d.sync += [tag.wanted.eq(wanted), tag.last.eq(b.any(1))]
    b.invariants([(1, column < r.half), (column, promised != 0)])
    b.invariants([(1, (tag.wanted != 0) & (tag.wanted < 1 << r.width))])
    return tag, column, promised


def consume(r, expected):
    """Beats give each strip's pairs in turn. Gives the tag and the number that are due next."""
    b, m, o, beat = r.b, r.b.m, r.block.o, r.block.o.payload
    due, number = Signal(TAG), Signal(5)
    pairs, end = r.pairs(beat.tag), r.address(beat.tag, r.pairs(beat.tag))
    ends = number + r.width >= pairs
    with m.If(fires(o)):
        m.d.sync += [due.eq(beat.tag), number.eq(number + r.width)]
        with m.If(ends):
            m.d.sync += [number.eq(0), due.serial.eq(due.serial + 1), due.start.eq(end)]
    is_it = [r.has_it(beat.tag) & (number + k == r.number(beat.tag)) for k in range(r.width)]
    with m.If(o.valid):
        b.check("strips keep their order", beat.tag.serial == due.serial)
        b.check("beats are full", beat.both == ((r.width == 2) & (number + 1 < pairs)))
        b.check("the end is marked", beat.last == (ends & beat.tag.last))
        for here, pair in zip(is_it, beat.pairs, strict=True):
            b.check("pairs keep their order", ~here | (pair.as_value()[0] == expected))
    b.cover("the pair comes out", fires(o) & is_it[-1] & expected)
    return due, number


def follow(r, present, tag, due, number, step):
    """A stage takes up where the one nearer to the output leaves off. Gives where it does."""
    same = Mux(number == 0, (tag.serial == due.serial) & (tag.start == due.start), tag == due)
    legal = (tag.wanted != 0) & (tag.wanted < 1 << r.width) & (number < r.pairs(tag))
    r.b.invariants([(present, same & legal & (number % r.width == 0))])
    ends, after = number + step >= r.pairs(tag), r.wire(tag, TAG)
    end = r.address(tag, r.pairs(tag))
    with r.b.m.If(ends):
        r.b.m.d.comb += [after.serial.eq(tag.serial + 1), after.start.eq(end)]
    onward = Mux(ends, 0, number + step)
    return r.wire(Mux(present, after, due), TAG), r.wire(Mux(present, onward, number), 5)


def account_for_strips(r, due, number, writing, promised):
    """Invariants: the plan and the notes hold the strips from `due` to `writing`. Gives them."""
    b, dut, slots, plan = r.b, r.dut, r.block.slots, r.dut.plan
    ends = number + r.width >= r.pairs(plan.tag)
    b.invariants([(plan.ends | plan.used[-1], plan.used[0])])
    b.invariants([(plan.used[0], (plan.ends == ends) & (plan.last == (ends & plan.tag.last)))])
    for k in range(r.width):
        exists = number + k < r.pairs(plan.tag)
        row = ~plan.tag.wanted[0] | (number + k >= r.half)
        b.invariants([(plan.used[0], plan.used[k] == exists), (plan.used[k], plan.row[k] == row)])
    due, number = follow(r, plan.used[0], plan.tag, due, number, r.width)

    fifo, filled, column = dut.slots.notes, slots.filled, dut.column
    b.invariants([(1, (number == Mux(dut.second, r.half, 0) + column) & (column < r.half))])
    b.invariants([(number, filled.valid)])
    due, _ = follow(r, filled.valid, filled.payload.tag, due, number, WHOLE_STRIP)

    # Stated by address, these change only for the note that is written.
    depth, head, tail = len(fifo.level), fifo.head, fifo.tail
    waiting = r.wire(sum(used for used, _ in queued(b, fifo)[1:]), 5)
    stored = [slots.note.shape()(b.word(fifo.slots, address)) for address in range(depth)]
    b.invariants([(waiting == 0, writing.start == due.start)])
    b.invariants([(1, (writing.serial - due.serial)[:5] == waiting)])
    notes = [(filled.valid, filled.payload)]
    for address, note in enumerate(stored):
        later = (tail - address - 1)[: len(tail)]
        used, following = later < waiting, stored[(address + 1) % depth].tag
        after, _ = follow(r, used, note.tag, note.tag, 0, WHOLE_STRIP)
        b.invariants([(used, after.start == Mux(later, following.start, writing.start))])
        b.invariants([(used, (after.serial + later)[:5] == writing.serial)])
        b.invariants([(used & (head == address), note.tag.start == due.start)])
        notes.append((used, note))
    b.invariants((used, (n.wanted == n.tag.wanted) & (n.last == n.tag.last)) for used, n in notes)

    in_use = promised + waiting + filled.valid + plan.ends
    b.invariants(
        [
            (1, slots.used == in_use + slots.release + dut.slots.released),
            (slots.used, (slots.used <= slots.limit) & r.settled),
            (1, slots.room == ((slots.used == 0) | (slots.used != slots.limit))),
        ]
    )
    return [(plan.used[0], plan.tag), *((used, note.tag) for used, note in notes)]


def account_for_pair(r, strips, due, number, writing, written, arrives, expected):
    """Invariants: the chosen pair lies where it will be read, and no write reaches it."""
    b, is_written = r.b, writing.serial == 0
    tag = r.wire(Mux(is_written, writing, b.latest(writing, is_written)), TAG)
    behind = writing.serial
    inside = behind <= (writing.serial - due.serial)[:5]
    words = (r.half + r.width - 1) >> r.width - 1
    b.invariants((present & (each.serial == 0), each == tag) for present, each in strips)
    span, own = ((end - tag.start)[:8] for end in (writing.start, r.address(tag, r.pairs(tag))))
    b.invariants([(inside, span <= behind * words), (inside & ~is_written, span >= own)])
    b.invariants([(inside & r.block.i.valid, behind < r.block.slots.limit)])

    unread = (due.serial != 0) | (number <= r.number(tag))
    held = inside & r.has_it(tag) & unread & (~is_written | (written > r.column))
    front, tail = r.address(due, number), r.address(writing, r.row_start(writing) + written)
    address = b.latest(tail, arrives)
    b.invariants([(held, address == r.address(tag, r.number(tag)))])
    leaving = held & (due.serial == 0) & (number + r.place == r.number(tag))
    for row, queues in enumerate(r.dut.queues):
        for place, queue in enumerate(queues):
            bits = len(queue.tail)
            pending = b.past(queue.push) & (b.past(queue.tail) == address[:bits])
            word = b.word(queue.cells, address)
            facts = [
                (1, (queue.front == front[:bits]) & (queue.tail == tail[:bits])),
                (held & queue.push, queue.tail != address[:bits]),
                (leaving & r.dut.plan.used[0], (queue.front == address[:bits]) & ~pending),
                (held, Mux(pending, b.past(queue.data)[0], word[0]) == expected),
            ]
            with b.m.If((r.row == row) & (r.place == place)):
                b.invariants(facts)


def rows_bench(parallelism, n):
    r = RowsBench(parallelism, n)
    b, i, o = r.b, r.block.i, r.block.o
    writing, written, promised = produce(r)
    arrives = i.valid & r.has_it(writing) & (written == r.column)
    # A pair moves as a whole, so one free bit of it tells it from all others.
    expected = b.latest(Mux(r.row, *(i.block[k].as_value()[0] for k in (-1, 0))), arrives)
    due, number = consume(r, expected)
    with b.m.If(~r.begun):
        first = b.any(5, "first")
        b.m.d.sync += [writing.serial.eq(first), due.serial.eq(first)]

    stuck = b.history((due.serial != writing.serial) & ~o.valid, 3)
    b.check("nothing is left inside", ~Cat(stuck).all())
    planned = r.dut.plan.used[0]
    b.invariants([(Cat(stuck[:2]).all(), planned | r.block.slots.filled.valid)])
    b.invariants([(Cat(stuck[:3]).all(), planned)])
    b.cover("full", ~r.block.room & o.valid)

    due, number = follow(r, o.valid, o.payload.tag, due, number, r.width)
    strips = account_for_strips(r, due, number, writing, promised)
    account_for_pair(r, strips, due, number, writing, written, arrives, expected)
    return b


@pytest.mark.parametrize(
    ("parallelism", "n"),
    [
        pytest.param(parallelism, n, marks=[pytest.mark.slow] * ((parallelism, n) != (4, 14)))
        for parallelism in (4, 2)
        for n in MATRIX_SIZES
    ],
)
def test_rows(parallelism, n):
    prove(rows_bench(parallelism, n), METHOD, cover_depth=60)


def test_a_second_row_that_ignores_the_first_fails():
    bug = Bug(RowBuffer, "row & i.note.wanted[0] & half[0]", "row & half[0]")
    refute(partial(rows_bench, 4, 6), bug, "pairs_keep", METHOD)
