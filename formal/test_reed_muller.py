"""No sum of the Reed–Muller decoder overflows. Each stage's bound is the next one's premise."""

from functools import partial

import pytest
from amaranth import Cat, Mux

from formal.bench import Bench
from formal.planted import Bug
from formal.runner import bounded, prove, refute, split_induction
from meds_hw.gateware.codes.reed_muller import ReedMullerCode, ReedMullerDecoder
from meds_hw.gateware.codes.reed_muller.peak import Peak, _larger_point
from meds_hw.gateware.codes.reed_muller.transform import Hadamard

BUILDS = {16: [ReedMullerCode(3, 7), ReedMullerCode(5, 7)], 8: [ReedMullerCode(3, 7)]}
"""The codes, by the points per clock."""


def steady_copies(b, dut, codes):
    if len(codes) == 1:
        return codes[0].copies
    select = b.constant(range(len(codes)), "select")
    b.relies_on("`select` is steady")
    b.m.d.comb += dut.select.eq(select)
    return Mux(select, codes[1].copies, codes[0].copies)


def none_above(values, bound):
    return Cat(value <= bound for value in values).all()


def counting_bench(points):
    b, codes = Bench(), BUILDS[points]
    dut = b.add(ReedMullerDecoder(codes, points), hollow=[Hadamard, Peak])
    copies = steady_copies(b, dut, codes)
    b.assume("no word comes in the first cycle", b.past(1) | ~dut.i.valid)
    b.check("no count is above the copies", none_above(dut.counts, copies))
    b.check("nor any that is transformed", none_above(dut.transform.counts, copies))
    b.cover("all copies agree", dut.transform.counts[0] == copies)

    words = b.past(dut.word)  # of this block, in the counts
    b.invariants(
        [
            (1, dut.word < 2 * copies),
            (words >= 1, none_above(dut.counts[64:], words + 1 >> 1)),
            (words >= 2, none_above(dut.counts[:64], words >> 1)),
        ]
    )
    return b


@pytest.mark.slow
@pytest.mark.parametrize("points", BUILDS)
def test_a_count_is_at_most_the_copies(points):
    prove(counting_bench(points), split_induction(2))


@pytest.mark.slow
def test_counts_that_run_on_into_the_next_block_fail():
    bug = Bug(ReedMullerDecoder, "Mux(first_copy, 0, low)", "low")
    refute(partial(counting_bench, 16), bug, "no_count_is_above", split_induction(2))


def centres(b, dut, copies):
    """For each level of sums, what each would be if every count were half of the copies."""
    phase = dut.phase
    centre = b.past(Mux(phase[-1], (1 << len(dut.counts[0])) - 1, copies))
    for level, sums in enumerate(dut.levels):
        if level < len(phase) - 1:  # The upper half may be complemented, for the next level.
            minus, ones = b.past(phase[-2 - level], level + 1), (1 << len(sums[0])) - 1
            upper, half = Mux(minus, ones - centre, centre), len(sums) // 2
            yield [centre] * half + [upper] * half
            centre = b.past(centre + upper)
        else:  # A butterfly's difference has no centre left.
            differences = (2 << level + 1 - len(phase)) - 2
            yield [0 if lane & differences else centre for lane in range(len(sums))]
            centre = b.past(2 * centre)


def within(value, centre, bound):
    return (value - centre <= bound) & (centre - value <= bound)


def transform_bench(points):
    """It starts in any state, so what holds after its latency holds at every later time."""
    b, codes = Bench(), BUILDS[points]
    dut = b.add(Hadamard(codes, points), any_state=True)
    copies, started = steady_copies(b, dut, codes), b.history(1, dut.latency)
    b.assume("no count is above the copies", none_above(dut.counts, copies))

    with b.m.If(started[-1]):
        for lane, (half, exact) in enumerate(zip(dut.halves, dut.exact, strict=True)):
            b.check(f"half {lane} is kept whole", half == b.past(exact))
            b.check(f"half {lane} is at most 32 times the copies", within(half, 0, 32 * copies))
        b.cover("the bound is reached", dut.halves[0] == -32 * copies)
    b.invariants(
        (started[level + 1] & ~started[level + 2], within(total, centre, copies << level))
        for level, expected in enumerate(centres(b, dut, copies))
        for total, centre in zip(dut.levels[level], expected, strict=True)
    )
    return b


@pytest.mark.parametrize("points", [8, pytest.param(16, marks=pytest.mark.slow)])
def test_the_transform_stays_within_its_registers(points):
    prove(transform_bench(points), bounded(8))


@pytest.mark.slow
def test_a_transform_that_is_a_bit_narrower_fails():
    bug = Bug(Hadamard, ".bit_length() + 1)", ".bit_length())")
    refute(partial(transform_bench, 16), bug, "kept_whole", bounded(8))


def peak_bench():
    b = Bench()
    for points, codes in BUILDS.items():
        halves, bound = Hadamard(codes, points).halves, 32 * codes[-1].copies
        dut = b.add(Peak(halves.shape()), name=f"peak{points}", any_state=True)
        in_range = Cat(within(half, 0, bound) for half in dut.halves).all()
        b.assume("a half is at most 32 times the copies", in_range)
        for pair, magnitude in enumerate(dut.magnitudes):
            x, y = dut.halves[2 * pair], dut.halves[2 * pair + 1]
            with b.m.If(b.past(1, 3)):
                b.check(f"magnitude {pair} is exact", magnitude == b.past(abs(x) + abs(y), 3))
                b.cover(f"magnitude {pair} is the largest", magnitude == 2 * bound)
    return b


@pytest.mark.slow
def test_magnitudes_are_exact():
    prove(peak_bench(), bounded(4))


@pytest.mark.slow
def test_a_magnitude_that_loses_its_top_bit_fails():
    refute(peak_bench, Bug(_larger_point, "magnitude[:-1]", "magnitude[:-2]"), "exact", bounded(4))
