"""The memory that plays back a stream, and with it a `Store` that is `limited`."""

import pytest
from amaranth import Mux, Signal

from formal.bench import Bench
from formal.planted import Bug
from formal.runner import bit_induction, prove, refute
from formal.streams import check_streams, fires
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.store import Store
from meds_hw.gateware.storage.tape import Tape


def add_tape(b, width, depth, **options):
    """Gives the tape, and how many words it has recorded."""
    dut = b.add(Tape(width, depth), **options)
    b.m.d.comb += dut.scrub.active.eq(0)
    recorded = b.count(dut.i.valid, depth)
    b.assume("no more is recorded than fits", ~dut.i.valid | (recorded < depth))
    b.check("it always records", dut.i.ready)
    return dut, recorded


def playback_bench(depth=3):
    b = Bench()
    tape, recorded = add_tape(b, 1, depth)
    b.assume("a job is from 1 to the depth", (tape.job.payload != 0) & (tape.job.payload <= depth))
    check_streams(b, tape.block)

    place, given = b.constant(range(depth), "place"), Signal(range(depth + 1))
    word = b.latest(tape.i.payload, tape.i.valid & (recorded == place))
    wanted = b.latest(tape.job.payload, fires(tape.job))
    b.m.d.sync += given.eq(Mux(fires(tape.job), 0, given + fires(tape.o)))
    with b.m.If(tape.o.valid):
        b.check("gives only recorded words", given < recorded)
        b.check("from the start and in order", (given != place) | (tape.o.payload == word))
        b.check("no word too many", given < wanted)
    b.check("no word too few", ~tape.job.ready | (given == wanted))
    b.cover("a job waits for a word", (given != 0) & (given == recorded) & (given < wanted))
    b.cover("all is played", given == depth)
    return b


@pytest.mark.parametrize("depth", [3, pytest.param(4, marks=pytest.mark.slow)])
def test_playback(depth):
    prove(playback_bench(depth))


def limit_bench():
    b = Bench()
    tape, recorded = add_tape(b, 64, 1000, hollow=[Ram])
    store, ram = tape.store, tape.store.ram
    b.check("writes each word once", ram.write.en == tape.i.valid)
    b.check("to the next place", (ram.write.addr == recorded) & (ram.write.data == tape.i.payload))
    b.check("reads only recorded words", ~store.fetch | (ram.read.addr < recorded))
    b.cover("the newest word is read", store.fetch & (ram.read.addr == 2) & (recorded == 3))
    b.invariants([(1, (store.limit == recorded) & (ram.read.addr <= recorded))])
    return b


def test_limit():
    prove(limit_bench(), bit_induction(1))


def test_a_store_that_passes_its_limit_fails():
    bug = Bug(Store, "address != self.limit", "address != self.limit + 1")
    refute(playback_bench, bug, "only_recorded_words")


def test_a_tape_that_counts_a_word_early_fails():
    bug = Bug(Tape, "limit.eq(recorded)", "limit.eq(recorded + self.i.valid)")
    refute(limit_bench, bug, "only_recorded_words", bit_induction(1))
