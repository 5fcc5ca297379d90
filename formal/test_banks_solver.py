"""The `Solver` fails exactly when the rank is short, and otherwise gives the solution."""

from functools import partial, reduce
from itertools import product
from operator import xor

import pytest
from amaranth import Cat, Const, Mux

from formal.bench import Bench
from formal.planted import Bug
from formal.runner import bounded, prove, refute
from formal.streams import fires, stays_ready, stream_rules
from formal.test_banks import held
from formal.test_binary_field import shift_and_add
from formal.tiers import quick_only
from meds_hw.gateware.field.binary import GaloisField
from meds_hw.gateware.linalg.banks import BankArray, BankGeometry, LinearSystem, Solver
from meds_hw.gateware.linalg.banks.pivots import PivotFinder

GF4 = GaloisField(0b111)
GEOMETRY = BankGeometry(GF4, banks=2, elements=2, depth=4, stripe=2)
SYSTEMS = {
    "2x2": LinearSystem(2, 2),
    "1x2": LinearSystem(1, 2, base=1),
    "2x3": LinearSystem(2, 3, base=1),
    "3x3": LinearSystem(3, 3),
}
"""Square; with an element beyond the rows; with a free column; with two words to a column."""


def cycles_for(system):
    """Enough for the whole answer, as an assertion confirms."""
    return 14 + system.columns * (17 + 5 * GEOMETRY.words(system.rows))


def dot(left, right):
    terms = (shift_and_add(GF4, a, b) for a, b in zip(left, right, strict=True))
    return reduce(xor, terms, Const(0, GF4.width))


def combinations(vectors, length):
    """Every linear combination of the vectors, packed. The first has only zero weights."""
    for weights in product(range(GF4.size), repeat=len(vectors)):
        weights = [Const(weight, GF4.width) for weight in weights]
        yield Cat(dot([vector[k] for vector in vectors], weights) for k in range(length))


def start_on_any_words(b, system):
    """Gives the solver, and the columns of A and y that it finds."""
    array = b.add(BankArray(GEOMETRY), name="array")
    dut = b.add(Solver(GEOMETRY, [system]))
    b.script.append("delete t:$meminit_v2")
    b.relies_on("it starts once, on memories that hold anything")
    first = ~b.past(1)
    b.m.d.comb += [array.step.eq(dut.step), dut.word.eq(array.word), dut.picked.eq(array.picked)]
    b.m.d.comb += [array.feed.eq(0), array.scrub.active.eq(0), dut.scrub.active.eq(0)]
    b.m.d.comb += [dut.start.valid.eq(first), dut.free.valid.eq(1), dut.o.ready.eq(1)]

    def column(index):
        bank, address = index % GEOMETRY.banks, system.address(GEOMETRY, index)
        halves = range(GEOMETRY.words(system.rows))
        elements = [each for half in halves for each in held(b, array, bank, address + half)]
        return [b.latest(element, first) for element in elements[: system.rows]]

    return dut, [column(index) for index in range(system.columns + 1)]


def collected(b, port, count):
    """How many payloads have passed, and the first `count` of them."""
    passed = b.count(fires(port), count + 1)
    return passed, [b.latest(port.payload, fires(port) & (passed == k)) for k in range(count)]


def solution_bench(system):
    b, columns = Bench(), system.columns
    dut, (*a, y) = start_on_any_words(b, system)
    (taken, chosen), (given, x) = (collected(b, port, columns) for port in (dut.free, dut.o))
    rows = list(zip(*a, strict=True))
    _, *mixtures = combinations(rows, columns)
    full_rank = Cat(mixture.any() for mixture in mixtures).all()
    is_free = [
        Cat(each == Cat(a[c]) for each in combinations(a[:c], system.rows)).any()
        for c in range(columns)
    ]

    end = cycles_for(system) - 1
    with b.m.If(b.count(1, end) == end):
        b.check("it is done in time", dut.start.ready & ~dut.o.valid & (taken == columns))
        b.check("it fails exactly when the rank is short", dut.solved == full_rank)
        b.check("x is given whole, or not at all", given == Mux(dut.solved, columns, 0))
        with b.m.If(dut.solved):
            for row, wanted in zip(rows, y, strict=True):
                b.check("x solves the row", dot(row, x) == wanted)
            for free, element, wanted in zip(is_free, x, chosen, strict=True):
                b.check("a free column has its element", ~free | (element == wanted))
            b.cover("the first entry is no pivot", (a[0][0] == 0) & Cat(x).all())
        b.cover("it fails", ~dut.solved)
    return b


@pytest.mark.parametrize("name", quick_only("2x2", among=SYSTEMS))
def test_solution(name):
    prove(solution_bench(SYSTEMS[name]), bounded(cycles_for(SYSTEMS[name])))


FAULTS = {
    "a row is used twice": (
        "2x2",
        Bug(PivotFinder, "free.eq(free & ~taken)", "free.eq(free)"),
        "exactly_when_the_rank",
    ),
    "a free column is left in y": (
        "1x2",
        Bug(Solver, "scalars ^ of_y", "scalars"),
        "solves_the_row",
    ),
}


@pytest.mark.parametrize("fault", quick_only("a row is used twice", among=FAULTS))
def test_a_faulty_solver_fails(fault):
    name, bug, claim = FAULTS[fault]
    refute(partial(solution_bench, SYSTEMS[name]), bug, claim, bounded(cycles_for(SYSTEMS[name])))


def streams_bench(system):
    """The array is left out, so its words and picks are anything."""
    b, columns = Bench(), system.columns
    dut = b.add(Solver(GEOMETRY, [system]))
    b.m.d.comb += dut.scrub.active.eq(0)
    b.assume("no start comes while x is on offer", ~dut.start.valid | ~dut.o.valid)
    stream_rules(b, "o", dut.o)
    stays_ready(b, "start", dut.start)
    b.check("nothing of a failure is offered", ~dut.o.valid | dut.solved & dut.start.ready)
    b.check("it leaves the array alone when idle", ~dut.start.ready | (dut.step.as_value() == 0))
    with b.m.If(b.past(1, 2) & b.past(dut.start.ready) & dut.start.ready):
        b.check("the verdict is steady", dut.solved == b.past(dut.solved))

    most = columns + 1
    taken, given = (b.count(fires(p), most, clear=fires(dut.start)) for p in (dut.free, dut.o))
    with b.m.If(dut.start.ready & b.since(dut.start.valid)):
        b.check("it takes an element for each column", taken == columns)
        b.check("and gives one for each", dut.o.valid == dut.solved & (given != columns))
    b.cover("an element passes after a stall", fires(dut.o) & b.past(dut.o.valid & ~dut.o.ready))
    b.hint(dut.free.valid)
    return b


@pytest.mark.parametrize("name", quick_only("2x2", among=["2x2", "3x3"]))
def test_streams(name):
    prove(streams_bench(SYSTEMS[name]))


@pytest.mark.slow
def test_a_solver_that_offers_a_failure_fails():
    bug = Bug(Solver, "self.o.valid.eq(self.solved)", "self.o.valid.eq(1)")
    refute(partial(streams_bench, SYSTEMS["2x2"]), bug, "nothing_of_a_failure")
