"""The algebra's handshakes, and the spacing of the steps that its program relies on."""

import pytest
from amaranth import Cat, Mux, Signal

from formal.bench import Bench
from formal.planted import Bug
from formal.runner import pdr, prove, refute, split_induction
from formal.streams import check_streams, fires, stays_ready
from meds_hw.gateware.sdith.algebra import Algebra
from meds_hw.gateware.sdith.algebra.array import ByteArray
from meds_hw.gateware.sdith.algebra.datapath import JobRunner
from meds_hw.gateware.sdith.algebra.geometry import SLOT, Geometry
from meds_hw.gateware.sdith.algebra.jobs import Extra, Mark
from meds_hw.gateware.sdith.algebra.points import PointMultiplier
from meds_hw.gateware.sdith.algebra.stepper import Stepper
from meds_hw.gateware.sdith.algebra.tables import Factors, Tables
from meds_hw.gateware.storage.ram import Ram
from tests.sdith.cores import SMALL

LATENCY = 14
"""That of both presets."""


def stepper_bench():
    b, stepper = Bench(), Stepper(Geometry(SMALL), LATENCY)
    m, job, steps = b.m, stepper.current, stepper.steps
    b.add(stepper)
    stays_ready(b, "job", stepper.job)
    b.assume("a job has from 1 to 7 steps", stepper.job.payload.count.matches(*range(1, 8)))

    ends = steps & stepper.last
    inside, done = Signal(2), b.count(steps, 7, clear=ends)
    m.d.sync += inside.eq(inside + fires(stepper.job) - ends)
    b.check("no job is lost or invented", inside == stepper.queued + stepper.active)
    count = Mux(stepper.first, job.count, b.latest(job.count, steps & stepper.first))
    with m.If(steps):
        b.check("a step belongs to a job", stepper.active)
        b.check("the first step is the first", stepper.first == (done == 0))
        b.check("a job has its count of steps", stepper.last == (done + 1 == count))
        b.check("the index counts them", stepper.index == Mux(job.across, done * SLOT, done))

    marks = Mux(stepper.first, job.marks == Mark.FIRST, 0) | (ends & (job.marks == Mark.LAST))
    too_soon = Cat(b.history(steps & marks, LATENCY - 1)[1:]).any()
    starts = steps & stepper.first & job.waits
    b.check("a job waits for the marked result", ~(starts & too_soon))
    b.cover("and no longer", starts & b.past(steps & marks, LATENCY))

    takes, emits = job.extra == Extra.INPUT, job.emits | job.echoes
    b.check("a byte is taken only if promised", ~stepper.takes | b.past(stepper.expects_input))
    b.check("a piece is emitted only if there is room", ~(steps & emits) | b.past(stepper.has_room))
    b.check("other jobs never pause", steps | ~b.past(steps & ~stepper.last & ~takes & ~emits))
    b.cover("one job follows another without a gap", steps & b.past(ends))
    return b


def streams_bench():
    """It holds in any state of the program, whatever jobs that gives."""
    b, algebra = Bench(), Algebra(SMALL)
    dut = b.add(algebra, hollow=[Ram, ByteArray, PointMultiplier, Tables, Factors])
    check_streams(b, algebra, unused=["o", "parties"])
    stays_ready(b, "job", algebra.job)
    b.check("a job ends the readiness", ~(b.past(fires(algebra.job)) & algebra.job.ready))
    b.check("the matrix is always ready", algebra.matrix.ready)

    datapath = dut.datapath
    b.cut(datapath.job.valid)
    b.cut(datapath.job.payload)
    queue, level = datapath.queue, datapath.queue.level
    b.check("invariant: level is unary", level & (level + 1) == 0)
    b.check("the queue has room for each piece", ~queue.i.valid | queue.i.ready)
    b.cover("a piece leaves after a stall", fires(algebra.o) & b.past(algebra.o.valid))
    return b


STREAMS_METHOD = split_induction(LATENCY + 2)


def test_the_stepper():
    prove(stepper_bench(), pdr())


def test_a_wait_that_is_a_cycle_short_fails():
    bug = Bug(Stepper, "Signal(self._latency - 2)", "Signal(self._latency - 3)")
    refute(stepper_bench, bug, "waits_for")


def test_the_streams():
    prove(streams_bench(), STREAMS_METHOD)


@pytest.mark.slow
def test_a_queue_that_is_never_said_to_be_full_fails():
    bug = Bug(JobRunner, "has_room.eq(queue.room)", "has_room.eq(queue.i.ready)")
    refute(streams_bench, bug, "has_room", STREAMS_METHOD)
