"""The sampler: its arithmetic, its draws, how many positions it gives, and its timing.

Each proof leaves free the part before it, within what that part's own proof has shown. That the
positions are distinct is in `test_repeats`.
"""

from functools import partial
from typing import NamedTuple

import pytest
from amaranth import Cat, Const, Mux, Signal

from formal.bench import Bench
from formal.planted import Bug
from formal.runner import prove, refute
from formal.streams import fires, stays_ready, stream_rules
from formal.tasks import Method
from meds_hw.gateware.hqc.sampler import PositionSampler
from meds_hw.gateware.hqc.sampler.arithmetic import Remainder, Scaler
from meds_hw.gateware.hqc.sampler.comparators import Comparators
from meds_hw.gateware.hqc.sampler.draws import Draws
from meds_hw.gateware.hqc.sampler.history import LOOKAHEAD
from meds_hw.schemes.hqc.sets import STANDARD_SETS


class Sizes(NamedTuple):
    n: int
    w: int
    w_r: int


SMALL, SPARES = Sizes(n=6, w=3, w_r=4), 1
LENGTHS = [params.n for params in STANDARD_SETS]

IN_INTEGERS = Method("prove", "smtbmc --unroll z3 -- --noincr -S smt.bv.solver=2", 8)
"""Induction, with z3 treating words as integers. Bit by bit, the products are too hard for it."""


def arithmetic_bench(index):
    b, n = Bench(), LENGTHS[index]
    remainder, scaler = Remainder(LENGTHS), Scaler(LENGTHS, 256)
    dut = b.add(remainder)
    b.add(scaler, name="scaler")
    b.m.d.comb += [remainder.select.eq(index), scaler.select.eq(index)]
    with b.m.If(b.past(1, remainder.latency)):
        candidate, quotient = b.past(remainder.i, remainder.latency), b.past(dut.quotient, 2)
        b.check("the remainder", (candidate == quotient * n + remainder.o) & (remainder.o < n))
        b.check("the limit", remainder.fair == (candidate < (1 << 24) // n * n))
        b.cover("a candidate at the limit", ~remainder.fair & (remainder.o == 0))

        lowest = b.past(scaler.index, scaler.latency)
        b.check("a scaled draw is in its range", (lowest <= scaler.o) & (scaler.o < n))
    return b


@pytest.mark.parametrize(
    "index", [0, *(pytest.param(k, marks=pytest.mark.slow) for k in (1, 2))], ids=LENGTHS
)
def test_arithmetic(index):
    prove(arithmetic_bench(index), IN_INTEGERS)


def test_a_reciprocal_that_is_rounded_down_fails():
    bug = Bug(Remainder, "-(-(1 << shift) // n)", "(1 << shift) // n")
    refute(partial(arithmetic_bench, 0), bug, "the_remainder", IN_INTEGERS, cycles=10)


def planned(noise):
    return 3 * SMALL.w_r if noise else 2 * SMALL.w + SPARES


def draws_contract(b, draws, noise, reset, *, assumed):
    """All that the rest of the sampler knows of its draws. Gives the count of planned ones."""
    require, draw = b.assume if assumed else b.check, draws.o.payload
    count = b.count(fires(draws.o) & ~draw.late, planned(noise), clear=reset)
    stream_rules(b, "draws", draws.o, assumed=assumed, unless=reset)
    require("no draw follows a reset at once", ~draws.o.valid | b.past(~reset))
    with b.m.If(draws.o.valid & ~reset):
        require("the draws after the planned ones are late", draw.late == (count == planned(noise)))
        require("only overtime has usable late draws", ~(draw.late & draw.usable) | draws.overtime)
        require("a usable draw is below n", ~draw.usable | (draw.value < SMALL.n))
        with b.m.If(~draw.late & noise):
            in_range = draw.usable & (draw.value >= count % SMALL.w_r)
            require("a noise draw is usable, and at least its index", in_range)
    return count


KINDS = pytest.mark.parametrize("noise", [False, True], ids=["keys", "noise"])


def draws_bench(noise):
    """Two copies with the same handshakes and controls, and unrelated words."""
    b = Bench()
    one, other = (Draws([SMALL], [False, True], SPARES) for _ in range(2))
    dut, m = b.add(one, hollow=[Remainder, Scaler]), b.m
    b.add(other, name="other", hollow=[Remainder, Scaler])
    m.d.comb += [one.noise.eq(noise), other.noise.eq(noise), other.overtime.eq(one.overtime)]
    m.d.comb += [other.i.valid.eq(one.i.valid), other.o.ready.eq(one.o.ready)]
    handshakes = [Cat(each.i.ready, each.o.valid, each.o.payload.late) for each in (one, other)]
    b.check("the same handshakes", handshakes[0] == handshakes[1])

    def piped(value, stages):
        values = [value]
        for _ in range(stages):
            values.append(b.latest(values[-1], dut.advance))
        return values

    b.assume("overtime lasts", one.overtime | ~b.past(one.overtime))
    unit = dut.scaler if noise else dut.remainder
    indices = piped(unit.index, unit.latency) if noise else [0]
    b.assume("the arithmetic keeps to its range", (indices[-1] <= unit.o) & (unit.o < SMALL.n))
    count = draws_contract(b, one, noise, Const(0), assumed=False)

    # Each stage of the pipeline gets the number of planned draws that are ahead of it.
    valid, real, late = dut.flags[noise]
    ahead = piped(b.count(dut.cutter.cuts, planned(noise)), len(valid) + 1)
    facts = [(1, count == ahead[-1]), (1, ahead[0] <= planned(noise))]
    for k, counts in enumerate(Cat(valid & ~late, one.o.valid & ~one.o.payload.late)):
        facts += [(1, ahead[k] == ahead[k + 1] + counts)]
    for k, is_late in enumerate(late):
        facts += [(1, is_late == (ahead[k + 1] == planned(noise)))]
        facts += [(valid[k] & ~is_late, real[k]), (is_late & real[k], one.overtime)]
    for number, index in zip(ahead[dut.cutter.latency :], indices * noise, strict=False):
        facts += [(number < planned(noise), index == number % SMALL.w_r)]
    b.invariants(facts)
    b.cover("a late draw", fires(one.o) & one.o.payload.late)
    return b


@pytest.mark.slow
@KINDS
def test_draws(noise):
    prove(draws_bench(noise))


@pytest.mark.slow
def test_draws_that_leave_out_a_spare_fail():
    bug = Bug(Draws, "self._spares - 1", "self._spares - 2")
    refute(partial(draws_bench, False), bug, "planned_ones")


def add_sampler(b, name, noise):
    """A sampler for both kinds of vector, that is asked for one of them. Any draws may match."""
    sampler = PositionSampler([SMALL], spares=SPARES)
    dut = b.add(sampler, name=name, hollow=[Draws, Comparators])
    b.m.d.comb += [sampler.scrub.active.eq(0), sampler.start.payload.eq(noise)]
    return dut, draws_contract(b, dut.draws, noise, dut.start.ready, assumed=True)


def positions_bench(noise):
    b = Bench()
    (dut, _), m = add_sampler(b, "dut", noise), b.m
    start, o, position = dut.start, dut.o, dut.o.payload
    stays_ready(b, "start", start)
    b.check("a start makes it busy", ~b.past(fires(start)) | ~start.ready & (dut.finished == 0))
    b.check("nothing moves while it is idle", ~start.ready | ~dut.i.ready & ~o.valid)
    b.check("positions are two cycles apart", ~(o.valid & b.past(o.valid)))

    weight, vectors = (SMALL.w_r, 3) if noise else (SMALL.w, 2)
    count = Signal(range(weight))
    ends = o.valid & (count == weight - 1)
    m.d.sync += count.eq(Mux(ends, 0, count + o.valid))
    vector = b.count(ends, vectors, clear=fires(start))
    with m.If(o.valid):
        b.check("a position is below n", position.value < SMALL.n)
        b.check("a vector has its weight", position.first == (count == 0))
        b.check("vectors come in order", (position.vector == vector) & (vector < vectors))
    done = b.since(fires(start)) & start.ready
    b.check("ready only with the last vector", ~done | (vector == vectors))
    b.check("finished counts vectors", dut.finished == Mux(done | noise, vector, 0))
    b.cover("all vectors are drawn", done)
    if noise:
        b.cover("a draw is replaced", dut.shuffle.i.valid & dut.shuffle.i.payload.repeat)
    else:
        b.cover("a position goes round again", dut.history.due)
        b.cover("the spares fall short", done & dut.draws.overtime)
    return b


@KINDS
def test_positions(noise):
    prove(positions_bench(noise))


@pytest.mark.slow
def test_a_sampler_that_stops_when_the_spares_fall_short_fails():
    bug = Bug(PositionSampler, "is_late & whole", "is_late")
    refute(partial(positions_bench, False), bug, "with_the_last_vector")


def timing_bench(noise):
    """Two samplers with unrelated draws, which arrive in the same cycles if asked for alike."""
    b = Bench()
    one, other = copies = [add_sampler(b, name, noise)[0] for name in ("one", "other")]
    b.m.d.comb += [
        other.start.valid.eq(one.start.valid),
        other.draws.i.ready.eq(one.draws.i.ready),
        other.draws.o.valid.eq(one.draws.o.valid),
    ]
    b.check("draws are taken alike", one.draws.o.ready == other.draws.o.ready)
    b.check("there is no overtime", ~one.draws.overtime & ~other.draws.overtime)
    b.check("the same reads", one.i.ready == other.i.ready)
    b.check("the same end", one.start.ready == other.start.ready)
    b.check("the same progress", one.finished == other.finished)
    if noise:
        b.check("positions leave in the same cycles", one.o.valid == other.o.valid)

    unwanted = []
    for dut in copies:
        # The first verdicts of a run are on no draw.
        real = b.count(dut.history.o.valid, LOOKAHEAD, clear=dut.start.ready) == LOOKAHEAD
        drops = real & dut.history.o.valid & ~dut.history.o.payload.new & (dut.vector < 2)
        unwanted.append(b.count(drops, SPARES, clear=dut.start.ready))
        if not noise:
            b.assume("the spare candidates suffice", ~drops | (unwanted[-1] < SPARES))
    b.cover(
        "only one has a repeat", (one.finished == 2) & (unwanted[0] == SPARES) & (unwanted[1] == 0)
    )
    return b


@pytest.mark.slow
@KINDS
def test_timing_is_blind(noise):
    prove(timing_bench(noise))


@pytest.mark.slow
def test_a_sampler_that_stops_as_soon_as_it_can_fails():
    bug = Bug(PositionSampler, "is_late & whole", "history.o.valid & whole")
    refute(partial(timing_bench, False), bug, "same_progress")
