"""The sponge permutes exactly when due, keeps jobs apart, and gives each word once and in order."""

from functools import partial

import pytest
from amaranth import Cat, Const, Mux, Signal, Value

from formal import sponges
from formal.bench import Bench
from formal.planted import Bug
from formal.runner import prove, refute, split_induction
from formal.sequences import check_sequence
from formal.sponge_rounds import Rounds
from formal.streams import check_streams, fires
from meds_hw.gateware.keccak.jobs import OPEN_ENDED, JobTracker
from meds_hw.gateware.keccak.permutation import Permutation
from meds_hw.gateware.keccak.squeezer import Squeezer
from meds_hw.gateware.select import select

METHOD = split_induction(2)


def wire(b, value):
    """`value` as a signal. Amaranth writes an expression out again wherever it is used."""
    signal = Signal.like(value, name="wire")
    b.m.d.comb += signal.eq(value)
    return signal


def held_words(b, dut, present):
    """The words in the squeezer, oldest first, as (whether it is there, its value, `last`)."""
    squeezer, o = dut.squeezer, dut.o
    output, index, last_lane = squeezer.output, squeezer.index, squeezer.last_lane
    stages = [
        (o.valid, o.payload),
        (~output.i.ready, output.spare),
        (output.i.valid, output.i.payload),
    ]
    held = [(there, Value.cast(word)[:64], Value.cast(word)[64:].any()) for there, word in stages]
    for k, lane in enumerate(squeezer.lanes):
        there = wire(b, present & (index <= k) & (last_lane >= k))
        held.append((there, lane, squeezer.last_block & (last_lane == k)))
    b.check("invariant spare", o.valid | output.i.ready)
    in_range = (index <= last_lane) & (last_lane < len(squeezer.lanes))
    b.check("invariant index", Mux(squeezer.spent, index == 0, in_range))
    return held


def check_words(b, dut, entering, held, clear):
    o = dut.o
    leaving = [(fires(o), Value.cast(o.payload))]
    entering = [(wire(b, there), word) for there, word in entering]
    held = [(there, Cat(word, last)) for there, word, last in held]
    count = check_sequence(b, "words", entering, held, leaving, clear=clear)
    waiting = (count != 0) & ~o.valid & ~clear
    b.check("no word is left inside", ~(b.past(waiting, 2) & b.past(waiting)) | o.valid)


def one_hash_bench(form):
    """The lanes of each finished state leave in order. A fixed output is the first of them."""
    b = Bench()
    dut = form.add_to(b)
    states, squeezer = dut.permutation.o, dut.squeezer
    check_streams(b, dut.block, unless=dut.clear)
    rounds = Rounds(b, dut.permutation, dut.clear)
    rounds.check()
    b.cover(
        "it is cleared in mid-permutation", b.past(dut.clear & (rounds.count == 5)) & fires(dut.i)
    )

    if form.squeeze_words:
        seen = b.since(states.valid, dut.clear)
        enters, present, count = states.valid & ~seen, seen & ~squeezer.spent, form.squeeze_words
        idle = Cat(squeezer.index, squeezer.spent, squeezer.output.i.valid, dut.o.valid) == 0
        b.check("a fixed output never permutes again", ~states.ready & (states.valid | ~seen))
        b.check("invariant unseen", seen | idle)
    else:
        enters, present = fires(states), ~squeezer.spent
        count = select(dut.padder.held_mode, [mode.lanes for mode in form.modes])
        b.check("the mode lasts", b.past(dut.clear) | ~rounds.started | (count == b.past(count)))
        if len(form.modes) > 1:
            used = rounds.started | rounds.absorbing | dut.padder.o.valid | dut.padder.has_word
            b.check("invariant mode", dut.padder.started | ~used & ~dut.padder.ended)
    entering = [(enters & (count > k), Cat(lane, 0)) for k, lane in enumerate(states.lanes)]
    check_words(b, dut, entering[: form.squeeze_words], held_words(b, dut, present), dut.clear)
    return b


def jobs_bench(form):
    """A job's states give the words that it asked for, and `stop` drops no other job's."""
    b, jobs = Bench(), form.jobs
    dut = form.add_to(b)
    m, tracker, blocks, states = b.m, dut.tracker, dut.permutation.i, dut.permutation.o

    # The padding's proof shows that a block belongs to the job that was taken last.
    asked = b.latest(dut.job.payload, fires(dut.job))
    allowed = (asked.words <= jobs.max_words) & ((asked.words != OPEN_ENDED) | jobs.open_ended)
    asked_words = Mux(allowed, asked.words, jobs.max_words)
    words = b.latest(asked_words, fires(blocks))
    lanes = b.latest(select(asked.mode, [mode.lanes for mode in form.modes]), fires(blocks))
    endless = b.latest(asked_words == OPEN_ENDED, fires(blocks))
    given = Signal.like(words, name="given")
    m.d.sync += given.eq(Mux(fires(blocks), 0, given + Mux(fires(states), lanes, 0)))
    last_state = wire(b, ~endless & (given + lanes >= words))

    clear = dut.clear | tracker.ends
    check_streams(b, dut.block, unless=clear)
    rounds = Rounds(b, dut.permutation, clear, last_state)
    rounds.check()
    entering = []
    for k, lane in enumerate(states.lanes):
        wanted = (lanes > k) & (endless | (given + k < words))
        entering.append((fires(states) & wanted, Cat(lane, ~endless & (given + k + 1 == words))))
    held = held_words(b, dut, ~dut.squeezer.spent)
    check_words(b, dut, entering, held, clear)
    b.cover("a job's last word leaves", fires(dut.o) & dut.o.payload.last)
    if jobs.open_ended:
        check_stop(b, dut, rounds, held, endless)
    else:
        b.check("nothing stops a counted job", ~tracker.ends)

    filling = (tracker.filling_words == asked_words) & (tracker.filling_mode == asked.mode)
    padding = Cat(dut.padder.has_word, dut.padder.ended, blocks.valid).any()
    b.check("invariant filling", Mux(tracker.filling, filling, ~padding))
    b.check("invariant endless", tracker.endless == endless)
    with m.If(rounds.absorbing | rounds.started | rounds.showing):
        known = lanes.matches(*(mode.lanes for mode in form.modes)) & (words <= jobs.max_words)
        counted = (given < words) & (tracker.words_left == words - given)
        b.check("invariant job", known & (tracker.lanes == lanes))
        b.check("invariant words", Mux(endless, jobs.open_ended, counted))
    return b


def check_stop(b, dut, rounds, held, endless):
    """The words of the jobs before the permuting one end in a `last`, as long as any is left."""
    tracker, o = dut.tracker, dut.o
    unread = wire(b, sum(there & last for there, _, last in held))
    offering = o.valid & endless & (unread == 0)
    offered = b.since(offering, dut.stop | dut.clear)
    stoppable = offering | offered
    b.check("stop counts once a word was on offer", tracker.ends == dut.stop & stoppable)
    b.check("stop drops only its own job", ~stoppable | rounds.absorbed & endless & (unread == 0))
    b.cover("a job follows a stop", b.past(tracker.ends & ~dut.clear) & fires(dut.permutation.i))
    b.cover("stop spares an earlier job", dut.stop & o.valid & endless & ~tracker.ends)

    unfinished = Const(0)
    for there, _, last in held:
        unfinished = Mux(there, ~last, unfinished)
    b.check("invariant unfinished", ~unfinished | rounds.absorbed | rounds.showing)
    b.check("invariant unread", tracker.unread == Cat(unread > k for k in range(4)))
    b.check("invariant offered", tracker.offered == offered)


def output_bench(form):
    return jobs_bench(form) if form.jobs else one_hash_bench(form)


@pytest.mark.parametrize(
    "form",
    [
        pytest.param(sponges.HASH, id="hash"),
        pytest.param(sponges.XOF, id="xof"),
        pytest.param(sponges.SMALL_JOBS, id="small-jobs"),
        pytest.param(sponges.MODES, id="modes", marks=pytest.mark.slow),
        pytest.param(sponges.JOBS, id="jobs", marks=pytest.mark.slow),
        pytest.param(sponges.DIGEST_JOBS, id="digest-jobs", marks=pytest.mark.slow),
    ],
)
def test_it_permutes_when_due_and_gives_every_word(form):
    prove(output_bench(form), METHOD, cover_depth=70)


def test_a_job_that_starts_from_the_last_one_s_state_fails():
    bug = Bug(Permutation, "erase.eq(starts_over)", "erase.eq(self.clear)")
    refute(partial(output_bench, sponges.SMALL_JOBS), bug, "starts_from_zero", METHOD)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("form", "bug", "claim"),
    [
        pytest.param(
            sponges.SMALL_XOF,
            Bug(Permutation, "self.busy.eq(issue)", "self.busy.eq(~finished)"),
            "exactly_when_due",
            id="no-wait-for-a-block",
        ),
        pytest.param(
            sponges.SMALL_XOF,
            Bug(Squeezer, "index == last_lane", "index == 0"),
            "words_loses|words_keeps",
            id="a-lost-word",
        ),
        pytest.param(
            sponges.SMALL_JOBS,
            Bug(JobTracker, "Mux(self.final, words_left, lanes)", "lanes"),
            "words_loses|words_invents",
            id="more-words-than-asked",
        ),
        pytest.param(
            sponges.SMALL_JOBS,
            Bug(JobTracker, "endless & ~unread[0]", "endless"),
            "stop_counts",
            id="stop-drops-an-earlier-job",
        ),
    ],
)
def test_a_planted_bug_fails(form, bug, claim):
    refute(partial(output_bench, form), bug, claim, METHOD)
