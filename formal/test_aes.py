"""AES in counter mode: a round against FIPS 197, and the order of its blocks under any stalls."""

from functools import partial, reduce
from operator import xor

import pytest
from amaranth import Cat, Const, Mux, Signal

from formal.bench import Bench
from formal.planted import Bug
from formal.runner import bounded, prove, refute, split_induction
from formal.streams import fires, stream_rules
from formal.test_binary_field import shift_and_add
from meds_hw.gateware.aes import CounterStream, steps
from meds_hw.gateware.aes.opening import NUMBER_BITS, Opening
from meds_hw.gateware.aes.round import CipherRound
from meds_hw.gateware.aes.schedule import STEPS, KeySchedule
from meds_hw.gateware.aes.steps import BLOCK, FIELD, bytes_of

times = partial(shift_and_add, FIELD)

FIRST_STEP = 38
"""The step of the key schedule in which the first number is issued."""


def is_substituted(byte, result):
    """The S-box by its definition: with the affine map undone, `result` is the inverse."""
    inverse = Cat(reduce(xor, (result[(at + k) % 8] for k in (2, 5, 7))) for at in range(8)) ^ 0x05
    return Mux(byte == 0, inverse == 0, times(byte, inverse) == 1)


def round_bench(last):
    """The round has no state but its tables' outputs, so one cycle stands for all."""
    b = Bench()
    dut = b.add(CipherRound(last=last))
    with b.m.If(b.past(1)):
        for place, byte in enumerate(bytes_of(b.past(dut.i))):
            single, double = dut.entries[place]
            b.check(f"the S-box at {place}", is_substituted(byte, single))
            b.check(f"its double at {place}", double == times(single, Const(2)))
    found = bytes_of(dut.o ^ dut.key)
    for column in range(4):
        shifted = [dut.entries[row + 4 * ((column + row) % 4)] for row in range(4)]
        for row in range(4):
            (own, doubled), second, *others = shifted[row:] + shifted[:row]
            mixed = reduce(xor, [doubled, *second, *(single for single, _ in others)])
            b.check(f"row {row} of {column}", found[row + 4 * column] == (own if last else mixed))
    b.cover("a byte is all ones", found[0].all())
    return b


@pytest.mark.parametrize("last", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_round(last):
    prove(round_bench(last), bounded(2))


@pytest.mark.slow
def test_a_round_that_shifts_its_rows_the_wrong_way_fails():
    bug = Bug(steps.shifted, "place - ROWS", "place + ROWS")
    refute(partial(round_bench, False), bug, "row", bounded(2))


def lanes_of(payload):
    return [payload[at : at + BLOCK] for at in range(0, len(payload), BLOCK)]


def pass_on(b, dut, mark):
    """Let the hollow cipher only delay each number and `mark`. Gives each stage's blocks."""
    b.relies_on("the rounds pass a block on after their latency")
    opened = b.history(Cat(dut.opening.number, mark), Opening.latency)[1:]
    stages = [[stage | lane for lane in range(len(dut.rounds))] for stage in opened]
    b.m.d.comb += [dut.opening.o[lane].eq(block) for lane, block in enumerate(stages[-1])]
    for index, units in enumerate(zip(*dut.rounds, strict=True)):
        b.m.d.comb += [unit.o.eq(b.past(unit.i[: NUMBER_BITS + 1])) for unit in units]
        if index:
            stages.append([unit.i for unit in units])
        stages.append([unit.o for unit in units])
    return [*stages, lanes_of(dut.queue.i.payload)]


def order_bench(blocks, depth):
    """The solver picks one stream, whose blocks are marked, and one payload's place in a stream."""
    b = Bench()
    m, dut = b.m, b.add(CounterStream(blocks, depth), hollow=[CipherRound, Opening, KeySchedule])
    start, o, queue, running = dut.start, dut.o, dut.queue, dut.running
    m.d.comb += b.cut(queue.scrub.active).eq(0)

    word = Signal(2)
    m.d.sync += word.eq(word + start.valid)
    complete, incomplete = start.valid & (word == 3), start.valid & (word != 3)
    pick = b.any(1, "pick") & complete
    marked, started = b.since(pick & ~b.since(pick), incomplete), b.since(complete, incomplete)
    stages, place = pass_on(b, dut, marked), b.constant(len(dut.number), "place")
    due = [Cat((place * blocks + lane)[:NUMBER_BITS], marked) for lane in range(blocks)]

    def counter(step):
        m.d.sync += (count := Signal.like(place)).eq(Mux(running, count + step, 0))
        return count

    def is_due(lanes):
        return Cat(x[: len(y)] == y for x, y in zip(lanes, due, strict=True)).all()

    given, age = counter(fires(o)), b.count(1, STEPS, clear=start.valid)
    stream_rules(b, "o", o, unless=start.valid)
    b.check("start is always ready", start.ready)
    b.check("the next blocks", ~o.valid | (given != place) | is_due(lanes_of(o.payload)))
    b.check("nothing during a start", ~o.valid | started)
    b.check("the queue has room", ~queue.i.valid | queue.i.ready)
    b.cover("a marked payload passes", fires(o) & marked & (given == 1))
    time = b.count(1, 76)
    b.hint(start.valid == ((time < 4) | (time >= 72) & (time < 76)))

    # `counts[k]` payloads have passed stage k, and `read` have left the queue's slots.
    counts = [dut.number, *map(counter, dut.under_way)]
    read = counter(queue.level[0] & (~queue.o.valid | o.ready))
    stored, ahead = (counts[-1] - read)[: len(place)], (place - read)[: len(place)]
    slot = b.word(queue.slots, place[: len(queue.head)])
    state = Cat(*counts, read, given, dut.under_way, queue.level, queue.head, queue.tail)
    facts = [
        (1, (dut.word == word) & (marked <= started) & (started <= (word == 0))),
        (1, (dut.step == Mux(started, age, 0)) & (age <= STEPS)),
        (1, (dut.expanding == (started & (age < STEPS))) & (running == (dut.step >= FIRST_STEP))),
        (started & ~running, Cat(state, queue.o.valid, dut.booked, dut.left) == 0),
        (running, read == (given + queue.o.valid)[: len(place)]),
        (running, (queue.head == read[: len(queue.head)]) & (stored <= depth)),
        (running, queue.tail == counts[-1][: len(queue.tail)]),
        (running, queue.level == Cat(stored > at for at in range(depth))),
        (running & (ahead < stored), is_due(lanes_of(slot))),
        (running, dut.booked == (dut.number - given + dut.left)[: len(place)]),
        (running, (dut.booked <= depth) & (dut.left <= dut.booked)),
    ]
    for at, (busy, lanes) in enumerate(zip(dut.under_way, stages, strict=True)):
        facts += [
            (running, counts[at] == (counts[at + 1] + busy)[: len(place)]),
            (running & busy & (counts[at + 1] == place), is_due(lanes)),
            (running, (dut.number - counts[at + 1])[: len(place)] <= at + 1),
        ]
    b.invariants(facts)
    return b


ORDER_METHOD = split_induction(1)


@pytest.mark.parametrize("shape", [(1, 32), pytest.param((2, 32), marks=pytest.mark.slow)], ids=str)
def test_order(shape):
    prove(order_bench(*shape), ORDER_METHOD, cover_depth=80)


@pytest.mark.parametrize(
    ("old", "new", "claim"),
    [
        ("ResetInserter(~running)(queue)", "queue", "next_blocks"),
        ("running & ~booked[-1]", "running & (booked < self._depth + 2)", "has_room"),
    ],
    ids=["an old stream stays queued", "too many blocks are begun"],
)
def test_a_faulty_stream_fails(old, new, claim):
    refute(partial(order_bench, 1, 32), Bug(CounterStream, old, new), claim, ORDER_METHOD)
