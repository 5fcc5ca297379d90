"""The sampler's positions are distinct: every repeat is found, and replaced by a free number."""

from itertools import combinations

import pytest
from amaranth import Array, Cat, Mux, Signal

from formal.bench import Bench
from formal.planted import Bug
from formal.runner import prove, refute, split_induction
from meds_hw.gateware.hqc.sampler.history import LOOKAHEAD, History
from meds_hw.gateware.hqc.sampler.shuffle import Shuffle


def history_bench(n=12, weight=10, size=10):
    """Follows one value, which the solver picks. `place` is how many turns ago it was new."""
    b, history = Bench(), History(n, weight, size, weight - 1)
    dut, m, verdict = b.add(history), b.m, history.o.payload
    m.d.comb += history.repeats_count.eq(b.constant(1, "noise"))
    value = b.constant(len(verdict.value), "value")
    b.assume("the value is below n", value < n)

    is_it = verdict.value == value
    found, ends = dut.o.valid & verdict.new & is_it, dut.o.valid & verdict.ends
    seen, first = b.since(found, ends), LOOKAHEAD + 1
    place = Signal(range(size + first), init=first)
    with m.If(dut.o.valid):
        m.d.sync += place.eq(Mux(~seen | (place == size + LOOKAHEAD), first, place + 1))
    too_long = seen & (place == size + LOOKAHEAD)
    b.assume("a noise vector fits the history", ~(history.repeats_count & too_long))

    # Only between two turns, or in the first cycle of one, does each draw lie in its own halves.
    with m.If(~dut.turning | dut.o.valid):
        b.check("a value is new once in a vector", ~(is_it & verdict.new & seen))
        with m.If(is_it & verdict.repeat):
            distance = place - LOOKAHEAD
            b.check("only a value that was new repeats", seen)
            b.check("the distance", (distance >= weight) | (verdict.distance == distance))
        b.invariants(history_invariants(dut, value, seen, place))
    b.cover("a far repeat", dut.o.valid & is_it & verdict.repeat & (verdict.distance == 3))
    return b


def history_invariants(dut, value, seen, place):
    """The draws in the register, and the comparisons that are under way."""
    halves, live, age, verdict, found = dut.halves, dut.live, dut.age, dut.o.payload, dut.found
    size, keys, first = len(live), ~dut.repeats_count, LOOKAHEAD + 1
    draw = {k: Cat(halves[2 * k - 1], halves[2 * k - 2]) for k in range(1, size + 1)}
    usable = [*dut.usable, verdict.new | verdict.repeat]

    def at(turns):
        return seen & (place == turns)

    yield 1, (place >= first) & (place < size + first) & (age & (age + 1) == 0)
    yield 1, dut.stays == verdict.new | live[-1] & keys
    yield dut.wipe, (age == 0) & ~dut.turning
    yield dut.o.valid, dut.turning & (dut.circling == dut.due) & ~(dut.due & dut.held.usable)
    for k, is_live in enumerate(live):
        yield is_live, age[min(k, LOOKAHEAD - 1)]
        yield at(first + k), is_live
    for k in range(first, size + 1):
        yield 1, (draw[k] == value) == at(k)
    for k in range(1, first):  # These may be going round again.
        circles = live[size - first + k]
        yield keys, (circles & (draw[k] == value)) == at(size + k)
        yield keys & circles, ~usable[k - 1]

    for k, equal in enumerate(found.equal, start=1):
        yield usable[0] & (age[0] | (k < LOOKAHEAD)), equal == (halves[2 * k + 1] == halves[1])
    yield usable[1], found.near_ahead[0] == (draw[2] == draw[3])
    yield usable[1] & live[0], found.near_ahead[1] == (draw[2] == draw[4])
    width, compared = len(found.column), usable[1] & age[1] & (draw[2] == value)
    hits = {k: at(k + 2) for k in range(LOOKAHEAD, size)}
    for r, row in enumerate(found.row):
        yield compared, row == Cat(hit for k, hit in hits.items() if k // width == r).any()
    for c, column in enumerate(found.column[1:], start=1):
        numbered = (hit for k, hit in hits.items() if k % width == c and k <= found.max_number)
        yield compared, column == Cat(numbered).any()


def test_history():
    prove(history_bench(), split_induction(2))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bug", "claim"),
    [
        (Bug(History, "new | live[-1] & ~self.repeats_count", "new"), "new_once"),
        (Bug(History, "found.far & age[-1]", "found.far & age[0]"), "only_a_value"),
    ],
    ids=["a position is lost going round", "the vector before still matches"],
)
def test_a_faulty_history_fails(bug, claim):
    refute(history_bench, bug, claim, split_induction(2))


def shuffle_bench(n=8, weight=5):
    """The bench gives right verdicts on any draws, and shuffles the whole array itself."""
    b = Bench()
    shuffle = Shuffle(History(n, weight, weight, weight - 1).o.payload.shape(), weight)
    dut, m, p = b.add(shuffle), b.m, b.any(range(n), "draw")
    valid, index, given, drawn = shuffle.i.valid, Signal(range(weight)), Signal(n), Signal(n)
    array = Array(Signal(range(n), init=k, name=f"a{k}") for k in range(n))
    first = Array(Signal(range(weight), name=f"first{k}") for k in range(n))
    repeat = drawn.bit_select(p, 1)
    b.assume("draws are two cycles apart or more", ~(valid & b.past(valid)))
    b.assume("a draw is at least its index", p >= index)
    b.relies_on("the history's verdicts are right")
    m.d.comb += [shuffle.scrub.active.eq(0), shuffle.last_index.eq(weight - 1)]
    m.d.comb += [shuffle.i.payload.value.eq(p), shuffle.i.payload.index.eq(index)]
    m.d.comb += shuffle.i.payload.distance.eq(Mux(repeat, index - first[p], 0))
    with m.If(valid & (index == weight - 1)):
        m.d.sync += [Cat(index, given, drawn).eq(0), *(a.eq(k) for k, a in enumerate(array))]
    with m.Elif(valid):
        m.d.sync += [index.eq(index + 1), array[p].eq(array[index])]
        m.d.sync += [given.eq(given | 1 << array[p]), drawn.eq(drawn | 1 << p)]
        with m.If(~repeat):
            m.d.sync += first[p].eq(index)

    def then(value):
        return b.past(value, shuffle.latency)

    with m.If(then(valid)):
        position = Mux(then(repeat), shuffle.replacement, then(p))
        b.check("the shuffle's position", position == then(array[p]))
        b.check("positions are distinct", ~then(given).bit_select(position, 1))
        b.cover("a chain of replacements", then(repeat & (index == weight - 1)) & (position == 0))

    table = [b.word(dut.table.banks[0], k) for k in range(weight)]
    values = Array(entry[:-1] for entry in table)
    facts = [(1, index < weight), (dut.swapping, b.past(valid))]
    for k in range(n):
        ahead = index <= k
        facts += [(ahead, ~given.bit_select(array[k], 1)), (ahead & ~drawn[k], array[k] == k)]
        stored = values[k] if k < weight else values[first[k]]
        facts += [(ahead & drawn[k] & ~dut.swapping, stored == array[k])]
        facts += [(drawn[k], first[k] < index)]
    for j, k in combinations(range(n), 2):
        facts += [(index <= j, array[j] != array[k]), (drawn[j] & drawn[k], first[j] != first[k])]
    for k, entry in enumerate(table):
        settled = ~dut.swapping & ~(dut.closing & (dut.table.write.addr == k))
        facts += [(settled, entry[-1] == drawn[k] & (index <= k))]
    b.invariants(facts)
    return b


def test_shuffle():
    prove(shuffle_bench(), split_induction(5))


@pytest.mark.slow
def test_a_shuffle_that_breaks_a_chain_of_replacements_fails():
    bug = Bug(Shuffle, "Mux(found.pending, found.value, index)", "index")
    refute(shuffle_bench, bug, "distinct", split_induction(5))
