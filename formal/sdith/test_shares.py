"""The parts of `Shares` that have streams of their own keep the rules, and lose nothing."""

from amaranth import Mux

from formal.bench import Bench
from formal.planted import Bug
from formal.runner import prove, refute, split_induction
from formal.streams import check_streams, fires, stays_ready, stream_rules
from meds_hw.config import CoreConfig
from meds_hw.gateware.linalg.hypercube import Hypercube
from meds_hw.gateware.sdith.shares.lengths import cube_of
from meds_hw.gateware.sdith.shares.merger import Merger
from meds_hw.gateware.sdith.shares.plain_xof import PlainXof
from meds_hw.schemes.sdith.sets import SDITH_L5_GF251, STANDARD_SETS

STEP_CYCLES = 6
"""From a slot to the cycle in which its byte joins the party word."""
METHOD = split_induction(STEP_CYCLES + 3)


def merger_bench():
    b, params = Bench(), SDITH_L5_GF251
    cubes = [Hypercube([cube_of(params, lanes=2)])] * 2
    dut = b.add(Merger(CoreConfig([params], parallelism=4), cubes))
    job, slot, gathered, offered = dut.job, dut.slot, dut.gathered, dut.offered
    check_streams(b, dut.block)
    stays_ready(b, "job", job)
    b.check("a job makes it busy", ~(b.past(fires(job)) & job.ready))

    begun, size = b.since(fires(job)), params.share_bytes
    delivered = b.count(fires(dut.parties), size + 1, clear=fires(job))
    writes = dut.step.party | dut.step.last_leaf & offered
    b.check("no word is overwritten", ~(gathered & writes))
    with b.m.If(begun & job.ready):
        b.check("a job gives a word for each byte of a share", delivered == size)
        b.check("and ends with nothing on offer", ~dut.parties.valid & ~dut.aux.valid)

    waiting = sum(b.history(slot[-1], STEP_CYCLES)[1:]) + gathered
    issued = Mux(begun & (slot == 0), size, dut.position)
    b.invariants(
        [
            (1, (slot & slot - 1 == 0) & (dut.in_rows == slot[2:].any()) & (dut.room != 0b10)),
            (1, sum(dut.room) + slot[1:].any() + waiting + offered == 2),
            (1, (delivered + waiting + dut.parties.valid == issued) & (dut.position < size)),
            (dut.parties.valid | dut.aux.valid, offered),
            (job.ready, (slot == 0) & dut.room.all()),
            (slot == 0, dut.position == 0),
            (~begun, job.ready),
        ]
    )
    return b


def test_merger():
    prove(merger_bench(), METHOD)


def test_a_merger_that_does_not_wait_for_room_fails():
    refute(merger_bench, Bug(Merger, "slot[0] & ~room.any |", ""), "overwritten", METHOD)


def xof_bench():
    b = Bench()
    dut = b.add(PlainXof(STANDARD_SETS))
    b.m.d.comb += dut.select.eq(b.constant(range(len(STANDARD_SETS)), "select"))
    stays_ready(b, "job", dut.job)
    b.assume("words come only during a job", dut.active | ~dut.i.valid)
    stream_rules(b, "o", dut.o, unless=dut.clear)
    b.check("a stop withdraws the output", ~(b.past(dut.stop & dut.active, 2) & dut.o.valid))
    b.check("the lane's words never wait between jobs", dut.active | dut.i.ready)
    b.invariants(
        [
            (dut.clear, dut.active),
            (~dut.active, ~dut.cutter.begun & ~dut.cutter.valid & ~dut.cutter.o.valid),
            (~dut.cutter.o.valid, dut.cutter.skid.i.ready),
        ]
    )
    b.cover("a stop while a word waits", b.past(dut.stop & dut.o.valid & ~dut.o.ready, 2))
    return b


def test_plain_xof():
    prove(xof_bench(), split_induction(4))


def test_a_stop_that_leaves_words_behind_fails():
    refute(
        xof_bench,
        Bug(PlainXof, "cutter.clear.eq(self.clear)", "cutter.clear.eq(0)"),
        "withdraws",
        split_induction(4),
    )
