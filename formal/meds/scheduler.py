"""What the round scheduler must do, for its own proof and for that of the pipeline around it."""

from amaranth import Cat, Mux, Signal
from amaranth.lib import data

from formal.meds.contracts import offers_task, tasks_contract
from formal.meds.instances import SHORT
from formal.streams import fires
from meds_hw.gateware.meds.rounds import BACK_TASKS, FRONT_TASKS, SLOTS, slot_of
from meds_hw.schemes.meds.sets import STANDARD_SETS

SETS = (*STANDARD_SETS, SHORT)

NEAR_BITS = (2 * SLOTS - 1).bit_length()
"""Enough to tell rounds apart that can be in flight together."""


def near(count):
    return count[:NEAR_BITS]


class RoundTracker:
    """Follows a scheduler's streams: how far each has come, and what each slot holds.

    What a slot holds is settled when it is drawn. `run` rises at any time, and stays.
    """

    def __init__(self, b, dut, params):
        self.b, self.dut, self.params = b, dut, params
        self.block = dut.block.block
        """The stream of the leading blocks' verdicts."""
        self.total, draw, m = params(lambda p: p.t), dut.draw.payload, b.m
        begins = b.any(1, "begins")
        b.hint(begins)
        b.relies_on("run rises once the set is known, and stays")
        m.d.comb += dut.run.eq(b.since(begins & params.settled))

        self.tasks = {name: getattr(dut.tasks, name) for name in FRONT_TASKS + BACK_TASKS}
        self.drawn = self._count("drawn", fires(dut.draw) & ~draw.again, len(draw.round))
        self.committed = self._count("committed", fires(dut.commit), len(draw.round))
        self.given = {name: self._count(name, fires(port)) for name, port in self.tasks.items()}
        self.judged = self._count("judged", fires(dut.rank))
        self.rewound = [self.judged, *map(self.given.get, FRONT_TASKS)]
        with m.If(fires(dut.draw) & draw.again):
            m.d.sync += [count.eq(self.committed) for count in self.rewound]

        contents = {"a_singular": 1, "block_singular": 1, "probe": 1, "code": len(dut.code)}
        self.slots = Signal(data.ArrayLayout(data.StructLayout(contents), SLOTS))
        with m.If(fires(dut.draw)):
            slot = self.slot(draw.round)
            m.d.sync += [slot.a_singular.eq(b.any(1)), slot.block_singular.eq(b.any(1))]
            m.d.sync += slot.probe.eq(draw.probe)
            with m.If(~draw.again):
                m.d.sync += slot.code.eq(dut.code)
        self.oldest = oldest = self.slot(self.committed)
        self.failed = oldest.a_singular | oldest.block_singular
        self.needs_probe = ~oldest.a_singular & ~oldest.probe
        """If the oldest round failed, it is not yet known whether B was the cause."""

    def slot(self, number):
        return self.slots[slot_of(number)]

    def _count(self, name, step, width=NEAR_BITS):
        count = Signal(width, name=name)
        self.b.m.d.sync += count.eq(count + step)
        return count


def check_scheduler(b, dut, params, verdict_rule) -> RoundTracker:
    """`verdict_rule` assumes or asserts that the verdicts tell the truth about the slots."""
    rounds = RoundTracker(b, dut, params)
    awaits_verdict = _check_verdicts(rounds, verdict_rule)
    _check_commits(rounds)
    _check_orders(rounds)
    attempt, following = _check_attempts(rounds)
    over = tasks_contract(b, dut, assumed=False)

    offers = dut.draw.valid | dut.commit.valid | offers_task(dut)
    moves = offers | awaits_verdict | fires(dut.rank)
    b.check_within("never stuck", dut.run & ~dut.done & ~moves, 4)

    b.invariants([(over, dut.done & dut.run)])
    b.invariants(_count_invariants(rounds))
    b.invariants(_failure_invariants(rounds, attempt, following))
    return rounds


def _check_verdicts(rounds, verdict_rule):
    """Gives whether a verdict is owed that has not come."""
    rank, block, given, judged = rounds.dut.rank, rounds.block, rounds.given, rounds.judged
    rank_owed = given["rank"] != judged
    block_owed = Cat(given[name] != judged for name in ("code", "row", "lead")).all()
    due = rounds.slot(judged)
    verdict_rule(
        "a rank verdict is owed and true",
        ~rank.valid | rank_owed & (rank.payload == due.a_singular),
    )
    verdict_rule(
        "a block verdict is owed and true",
        ~block.valid | block_owed & (block.payload == due.block_singular),
    )
    rounds.b.check("verdicts go in pairs", fires(rank) == fires(block))
    return rank_owed & ~rank.valid | block_owed & ~block.valid


def _check_commits(rounds):
    b, dut, committed, oldest = rounds.b, rounds.dut, rounds.committed, rounds.oldest
    commit, failed, block = dut.commit.payload, rounds.failed, rounds.block
    with b.m.If(dut.commit.valid):
        in_order = (commit.round == committed) & (committed < rounds.total)
        b.check("rounds commit once each and in order", in_order)
        own = (rounds.judged == near(committed)) & dut.rank.valid & block.valid
        b.check("on their own verdicts", own)
        b.check("only if they passed", (oldest.code != 0) | ~failed & ~oldest.probe)
        b.check("with their code", commit.code == oldest.code)
    forged = b.since(dut.commit.valid & failed)
    b.check("a failed check rejects", dut.rejected == forged | dut.commit.valid & failed)
    with b.m.If(dut.done & rounds.params.settled):
        loaded = Cat(rounds.given[name] == near(committed) for name in BACK_TASKS).all()
        b.check("done only after every round", (committed == rounds.total) & loaded)
    b.check(
        "an inverse goes on exactly if its round commits",
        ~fires(block) | (dut.forward == b.past(fires(dut.commit))),
    )


def _check_orders(rounds):
    b, dut, drawn, given, tasks = rounds.b, rounds.dut, rounds.drawn, rounds.given, rounds.tasks
    draw, oldest = dut.draw.payload, rounds.oldest
    for name, port in tasks.items():
        limit = drawn if name in FRONT_TASKS else rounds.committed
        with b.m.If(port.valid):
            b.check(f"{name} takes the slots in order", port.payload.slot == slot_of(given[name]))
            b.check(f"{name} is not early", given[name] != near(limit))
            b.check(f"{name} has the code", port.payload.code == rounds.slot(given[name]).code)
    with b.m.If(dut.draw.valid & ~draw.again):
        b.check("rounds are drawn in order", (draw.round == drawn) & (drawn < rounds.total))
        b.check("a first drawing is plain", ~draw.probe & (draw.attempt.as_value() == 0))
        free = Cat(near(drawn - given[name]) < SLOTS for name in BACK_TASKS).all()
        b.check("a slot is drawn only when free", free)
    with b.m.If(dut.draw.valid & draw.again):
        quiet = Cat((given[name] == rounds.judged) & ~tasks[name].valid for name in FRONT_TASKS)
        b.check(
            "a slot is redrawn only when unused", quiet.all() & (draw.round == rounds.committed)
        )
        b.check("and only after a failure", (rounds.failed | oldest.probe) & (oldest.code == 0))


def _check_attempts(rounds):
    """MEDS's rules: redraw a singular A, then a singular B, and restart if neither was the cause.

    Gives the oldest round's attempt, and the one that would follow a failure.
    """
    b, m, dut, oldest = rounds.b, rounds.b.m, rounds.dut, rounds.oldest
    draw = dut.draw.payload
    attempt, following = Signal.like(draw.attempt), Signal.like(draw.attempt)
    m.d.comb += following.eq(attempt)
    with m.If(oldest.a_singular & oldest.probe):
        m.d.comb += following.b_redraws.eq(attempt.b_redraws + 1)
    with m.Elif(oldest.a_singular):
        m.d.comb += following.a_redraws.eq(attempt.a_redraws + 1)
    with m.Elif(oldest.probe):
        m.d.comb += [following.eq(0), following.restarts.eq(attempt.restarts + 1)]
    with m.If(dut.draw.valid & draw.again):
        right = (draw.attempt == following) & (draw.probe == rounds.needs_probe)
        b.check("the next attempt is MEDS's", right)
        with m.If(dut.draw.ready):
            m.d.sync += attempt.eq(following)
    with m.If(dut.commit.valid):
        b.check("a commit names its attempt", dut.commit.payload.attempt == attempt)
        with m.If(dut.commit.ready):
            m.d.sync += attempt.eq(0)
    return attempt, following


def _rewinding(dut):
    """The failed round has been drawn again, and the scheduler's cursors are about to go back."""
    return dut.fsm.ongoing("redraw") & ~dut.progress.redraw


def _count_invariants(rounds):
    """The scheduler's counts are the streams', and none overtakes another."""
    dut, drawn, committed, judged = rounds.dut, rounds.drawn, rounds.committed, rounds.judged
    at, given, rewinding = dut.progress, rounds.given, _rewinding(dut)

    def ahead(count):
        """How far `count` is ahead of the back tasks."""
        return near(count - at.loaded)

    yield 1, (at.drawn == drawn) & (at.committed == committed) & dut.fsm.legal
    yield 1, (committed <= drawn) & (drawn <= rounds.total) & (drawn - committed <= SLOTS)
    yield 1, Cat(at.codes[k] == rounds.slots[k].code for k in range(SLOTS)).all()
    yield 1, (ahead(committed) <= ahead(drawn)) & (ahead(drawn) <= SLOTS)
    yield 1, ahead(at.started) <= ahead(drawn)
    yield 1, ahead(committed) <= ahead(at.started + dut.starting)
    yield ~rewinding, at.checked == judged
    yield from ((~rewinding, ahead(judged) <= ahead(given[name])) for name in FRONT_TASKS)
    yield rewinding, Cat(count == near(committed) for count in rounds.rewound).all()
    yield ~at.halted, judged == near(committed - rounds.b.past(fires(dut.commit)))
    yield at.halted, (ahead(committed) <= ahead(judged)) & (ahead(judged) <= ahead(drawn))
    yield ~dut.run, (drawn == 0) & ~dut.draw.valid
    for names, cursor, is_open, limit, in_step in [
        (FRONT_TASKS, at.started, dut.starting, drawn, ~rewinding),
        (BACK_TASKS, at.loaded, dut.loading, committed, 1),
    ]:
        for name in names:
            offered = rounds.tasks[name].valid
            yield ~is_open, ~offered
            yield in_step, given[name] == near(cursor + (is_open & ~offered))
        yield is_open, cursor != near(limit)


def _failure_invariants(rounds, attempt, following):
    """The scheduler is halted only for the oldest round, and knows what to try next."""
    dut, drawn, committed, oldest = rounds.dut, rounds.drawn, rounds.committed, rounds.oldest
    at, state, rewinding = dut.progress, dut.fsm.ongoing, _rewinding(dut)
    stopped = at.halted & ~rewinding
    yield at.halted & ~state("take"), rewinding | (rounds.judged != near(committed))
    yield at.halted, (committed != drawn) & ~state("commit") & (oldest.code == 0)
    yield stopped, (rounds.failed | oldest.probe) & (at.probing == rounds.needs_probe)
    yield ~stopped, at.probing == (oldest.probe & (committed != drawn))
    for k in range(SLOTS):
        yield slot_of(k - committed).any() | (committed == drawn), ~rounds.slots[k].probe
    yield oldest.probe, oldest.code == 0
    yield 1, dut.commit.payload.attempt.as_value() == Mux(stopped, following, attempt)
    yield state("redraw"), at.halted & ~dut.starting & (at.checked == at.started)
    yield at.redraw, state("redraw")
    yield dut.draw.valid & dut.draw.payload.again, at.redraw
    yield state("judge", "commit", "take"), dut.rank.valid & rounds.block.valid
