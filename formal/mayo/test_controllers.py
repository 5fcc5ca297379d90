"""The sweeper and the folder lose no step, and leave the array alone once they are done."""

import pytest
from amaranth import Cat

from formal.bench import Bench
from formal.mayo.instances import TINY_SHAPE
from formal.planted import Bug
from formal.programs import TABLES_AS_LOGIC
from formal.runner import bit_induction, bounded, pdr, prove, refute
from formal.streams import fires, stays_ready
from meds_hw.gateware.linalg.banks.geometry import WORD_LATENCY
from meds_hw.gateware.mayo.folder import Folder
from meds_hw.gateware.mayo.loops import SweepLoops
from meds_hw.gateware.mayo.sweeper import Sweeper
from meds_hw.gateware.storage.ram import Ram

METHOD = pdr(2)
ROM_FLUSHES = 8
"""A ROM's output is undefined at power-up. After so many cycles, nothing depends on that."""


def controller_on(b, block, **options):
    dut = b.add(block, **options)
    b.m.d.comb += dut.select.eq(b.constant(range(len(TINY_SHAPE.config.sets)), "set"))
    b.assume("the job exists", dut.job.payload < len(block.names))
    b.script += TABLES_AS_LOGIC
    return dut


def is_quiet(b, *outputs):
    """Whether these have been zero for as long as a step takes to work."""
    return ~Cat(b.history(Cat(outputs).any(), WORD_LATENCY)).any()


def loops_contract(b, loops, *, assumed):
    require = b.assume if assumed else b.check
    stays_ready(b, "a sweep's job", loops.job, assumed=assumed)
    require("the loops turn only in a job", ~(loops.turns & loops.job.ready))


def loops_bench():
    b = Bench()
    dut = controller_on(b, SweepLoops(TINY_SHAPE))
    loops_contract(b, dut, assumed=False)
    outputs = Cat(dut.turn, dut.lookup, dut.weights, dut.diagonal, dut.turns)
    with b.m.If(b.past(dut.turns & ~dut.goes)):
        b.check("a turn waits until it goes", outputs == b.past(outputs))
    b.cover("a sweep ends", dut.job.ready & b.past(dut.turns))
    return b


def test_loops():
    prove(loops_bench(), bit_induction(2))


@pytest.mark.slow
def test_loops_that_do_not_wait_fail():
    bug = Bug(SweepLoops, '"await latch"), m.If(self.goes)', '"await latch"), m.If(1)')
    refute(loops_bench, bug, "waits_until_it_goes", bit_induction(2))


def sweeper_bench():
    b = Bench()
    dut = controller_on(b, Sweeper(TINY_SHAPE), hollow=[Ram, SweepLoops])
    b.m.d.comb += dut.scrub.active.eq(0)
    loops_contract(b, dut.loops, assumed=True)
    queue = dut.queue
    b.check("no turn finds the queue full", ~queue.i.valid | queue.i.ready)
    for name in ("expanded", "stored"):
        taken, adds = fires(getattr(dut, name)), getattr(dut, f"adds_{name}")
        b.check(f"each {name} word is sampled", ~taken | dut.samples)
        b.check(f"each {name} word is added", ~b.past(taken) | adds)
        b.check(f"no {name} word is invented", ~(adds & b.past(dut.samples)) | b.past(taken))
        b.cover(f"a {name} word is taken", taken)
    with b.m.If(dut.idle):
        done = is_quiet(b, dut.step, dut.adds_expanded, dut.adds_stored) & ~dut.save.en
        b.check("idle means that all is done", done & (dut.scalars.write.en == dut.table.en))
    b.cover("the queue fills", ~queue.i.ready)
    return b


def test_sweeper():
    prove(sweeper_bench(), METHOD)


@pytest.mark.slow
def test_a_sweeper_that_ignores_the_queues_room_fails():
    bug = Bug(Sweeper, "goes.eq(queue.room)", "goes.eq(queue.i.ready)")
    refute(sweeper_bench, bug, "queue_full", METHOD)


SAMPLES_METHOD = bounded(30)


def samples_bench():
    """With the real loops: a word's later groups follow its first before another is sampled."""
    b = Bench()
    dut = controller_on(b, Sweeper(TINY_SHAPE), hollow=[Ram])
    b.m.d.comb += dut.scrub.active.eq(0)
    for name in ("expanded", "stored"):
        is_taken = b.latest(fires(getattr(dut, name)), dut.samples)
        b.check(f"the {name} sample is a word", ~getattr(dut, f"adds_{name}") | is_taken)
    b.cover("a word is added again", dut.adds_expanded & ~b.past(dut.samples))
    return b


@pytest.mark.slow
def test_samples():
    prove(samples_bench(), SAMPLES_METHOD)


@pytest.mark.slow
def test_a_sweeper_that_always_samples_fails():
    bug = Bug(Sweeper, "samples.eq(turn.takes)", "samples.eq(1)")
    refute(samples_bench, bug, "sample_is_a_word", SAMPLES_METHOD)


def folder_bench():
    b = Bench()
    dut = controller_on(b, Folder(TINY_SHAPE))
    stays_ready(b, "job", dut.job)
    done = is_quiet(b, dut.step, dut.horner, dut.feeds) & ~dut.save.en
    with b.m.If(b.past(1, ROM_FLUSHES)):
        b.check("ready means that all is done", ~dut.job.ready | done)
    b.cover("a sum has been saved", dut.job.ready & b.since(dut.save.en))
    return b


def test_folder():
    prove(folder_bench(), METHOD)


@pytest.mark.slow
def test_a_folder_that_is_ready_too_soon_fails():
    bug = Bug(Folder, "ready.eq(recent == 0)", "ready.eq(recent[:-2] == 0)")
    refute(folder_bench, bug, "all_is_done", METHOD)
