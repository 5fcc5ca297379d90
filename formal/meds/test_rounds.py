"""The round scheduler, among stages that take any time and find any matrix singular."""

from formal.bench import Bench
from formal.meds.instances import AnySet
from formal.meds.scheduler import SETS, check_scheduler
from formal.planted import Bug
from formal.runner import bit_induction, prove, refute
from formal.streams import check_streams
from meds_hw.gateware.meds.rounds import RoundScheduler

METHOD = bit_induction(6)


def rounds_bench():
    b, block = Bench(), RoundScheduler(SETS)
    params, commit = AnySet(b, SETS), block.commit.payload
    b.m.d.comb += block.select.eq(params.index)
    check_scheduler(b, b.add(block), params, b.assume)
    check_streams(b, block)
    b.cover("all rounds are done", block.done & params.settled)
    b.cover("a rejection", block.rejected)
    for cause in ("a_redraws", "b_redraws", "restarts"):
        b.cover(f"a commit after {cause}", block.commit.valid & commit.attempt[cause].any())
    return b


def test_round_scheduler():
    prove(rounds_bench(), METHOD)


def test_a_scheduler_that_draws_into_a_full_slot_fails():
    bug = Bug(RoundScheduler, "(drawn - at.loaded)", "(drawn - at.committed)")
    refute(rounds_bench, bug, "only_when_free", METHOD)


def test_a_scheduler_that_ignores_the_rank_of_mu_fails():
    bug = Bug(RoundScheduler, "self.rejected | failed", "self.rejected | block_singular")
    refute(rounds_bench, bug, "rejects", METHOD)


def test_a_scheduler_that_is_done_before_its_last_tasks_fails():
    bug = Bug(RoundScheduler, " & (at.loaded == _near(at.committed)))", ")")
    refute(rounds_bench, bug, "only_while_the_rounds_run", METHOD)
