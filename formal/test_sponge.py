"""The sponge keeps its data to itself: it erases it, and its timing does not depend on it."""

from functools import partial

import pytest
from amaranth import Cat, Value

from formal import sponges
from formal.bench import Bench
from formal.planted import Bug
from formal.runner import bounded, pdr, prove, refute
from formal.streams import fires
from meds_hw.gateware.keccak.padder import Padder

ERASURE = bounded(7)


def erasure_bench(form):
    """From any state, with nothing on its input: a cycle of `clear`, or four of reset."""
    b = Bench()
    cycle, by_reset = b.count(1, 4), b.constant(1, "by_reset")
    dut = form.add_to(b, reset=by_reset & (cycle < 4), any_state=True)
    b.m.d.comb += dut.clear.eq(~by_reset & (cycle == 0))
    b.m.d.comb += Cat(dut.i.valid, dut.i.payload).eq(0)
    padder, permutation, squeezer = dut.padder, dut.permutation, dut.squeezer
    registers = Cat(
        *(padder.word, padder.lanes, permutation.addend, permutation.state),
        *(squeezer.lanes, squeezer.picks, squeezer.output.spare, dut.o.payload),
    )
    b.check("no data is left", (cycle < 4) | (registers == 0))
    b.cover("there was data", (cycle == 4) & b.past(registers.all(), 4))
    return b


def timing_bench():
    """Two sponges get the same jobs, lengths, stalls, stops and clears, but any two data."""
    b = Bench()
    one, other = (sponges.JOBS.add_to(b, name=name) for name in ("one", "other"))

    def controls(dut):
        i, job = dut.i, dut.job
        lengths = (i.valid, i.payload.size, i.payload.last)
        return Cat(dut.clear, dut.stop, job.valid, Value.cast(job.payload), *lengths, dut.o.ready)

    def timing(dut):
        return Cat(dut.busy, dut.job.ready, dut.i.ready, dut.o.valid, dut.o.payload.last)

    data = b.any(64, "other_data")
    b.m.d.comb += [controls(other).eq(controls(one)), other.i.payload.data.eq(data)]
    b.check("the timing is the same", timing(one) == timing(other))
    b.cover("the data differ", fires(one.i) & (one.i.payload.data != data))
    b.cover("the results differ", fires(one.o) & (one.o.payload.data != other.o.payload.data))
    return b


@pytest.mark.parametrize(
    "form",
    [
        pytest.param(sponges.XOF, id="xof"),
        pytest.param(sponges.JOBS, id="jobs", marks=pytest.mark.slow),
    ],
)
def test_clear_and_reset_erase_all_data(form):
    prove(erasure_bench(form), ERASURE, cover_depth=7)


@pytest.mark.slow
def test_a_block_that_survives_clear_fails():
    bug = Bug(Padder, "erase | taken", "taken")
    refute(partial(erasure_bench, sponges.XOF), bug, "no_data_is_left", ERASURE)


@pytest.mark.slow
def test_timing_does_not_depend_on_data():
    prove(timing_bench(), pdr(), cover_depth=40)


@pytest.mark.slow
def test_a_sponge_that_skips_zero_words_fails():
    bug = Bug(Padder, "has_word.eq(self.i.valid)", "has_word.eq(self.i.valid & beat.data.any())")
    refute(timing_bench, bug, "the_timing_is_the_same", pdr())
