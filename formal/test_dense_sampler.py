"""The sampler of densely packed candidates: each of its parts, and the timing of the whole."""

import pytest
from amaranth import Cat, Signal, Value

from formal.bench import Bench
from formal.dense.common import LIMITS, MODULI
from formal.dense.cutter import cutter_bench
from formal.dense.planner import planner_bench
from formal.dense.reader import reader_bench
from formal.dense.sieve import sieve_bench
from formal.planted import Bug
from formal.runner import pdr, prove, refute, split_induction
from formal.streams import check_streams, fires
from meds_hw.gateware.codec.dense import DenseSampler
from meds_hw.gateware.codec.dense.planner import Planner
from meds_hw.gateware.codec.dense.reader import BatchReader
from meds_hw.gateware.codec.dense.rows import RowCutter
from meds_hw.gateware.codec.dense.sieve import Sieve


def handshakes(sampler):
    o = sampler.o
    return Cat(sampler.i.ready, sampler.job.ready, o.valid, o.payload.last, sampler.idle)


def twins_bench():
    """Two samplers with different words, in which the same candidates are dropped."""
    b = Bench()
    one, other = (b.add(DenseSampler(MODULI, **LIMITS), name=name) for name in ("one", "other"))
    b.m.d.comb += [
        one.scrub.active.eq(0),
        other.scrub.active.eq(0),
        other.job.valid.eq(one.job.valid),
        other.job.payload.eq(one.job.payload),
        other.i.valid.eq(one.i.valid),
        other.o.ready.eq(one.o.ready),
        b.cut(other.sieve.keep).eq(b.cut(one.sieve.keep)),
    ]
    check_streams(b, one.block)
    b.check("the handshakes are the same", handshakes(one) == handshakes(other))
    b.cover(
        "groups differ", one.o.valid & (Value.cast(one.o.payload) != Value.cast(other.o.payload))
    )

    planner, untallied = one.planner, Signal(3)
    ends = planner.busy & planner.step.label.end & (~planner.o.valid | fires(planner.o))
    b.m.d.sync += untallied.eq(untallied + ends - (planner.tally.valid & planner.tally.end))
    b.check("the planner knows whose batch is tallied", planner.earlier == untallied)
    return b


PROOFS = {
    "planner": (planner_bench, split_induction(2)),
    "reader": (reader_bench, split_induction(2)),
    "sieve": (sieve_bench, split_induction(1)),
    "cutter": (cutter_bench, split_induction(1)),
    "twins": (twins_bench, pdr()),
}

BUGS = {
    "planner": (Bug(Planner, "job.length - 1", "job.length - 2"), "skips_only_with_enough"),
    "reader": (Bug(BatchReader, "Mux(step.aligns, 0,", "Mux(0, 0,"), "has_its_bytes"),
    "sieve": (Bug(Sieve, "_below(each, q)", "_below(each, q + 1)"), "has_its_place"),
    "cutter": (Bug(RowCutter, "held + ~top_lane", "0"), "rows_run_on"),
    "twins": (
        Bug(RowCutter, "drained.eq(run.end)", "drained.eq(run.end | (run.entries[0] == 0))"),
        "handshakes",
    ),
}


@pytest.mark.parametrize("name", PROOFS)
def test_dense_sampler(name):
    make_bench, method = PROOFS[name]
    prove(make_bench(), method)


@pytest.mark.parametrize("name", PROOFS)
def test_a_faulty_dense_sampler_fails(name):
    (make_bench, method), (bug, claim) = PROOFS[name], BUGS[name]
    refute(make_bench, bug, claim, method)
