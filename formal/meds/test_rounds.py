"""The round scheduler, among stages that take any time and find any matrix singular."""

from types import SimpleNamespace

from amaranth import Cat, Mux, Signal
from amaranth.lib import data

from formal.bench import Bench
from formal.meds.instances import AnySet
from formal.meds.test_challenge import SHORT
from formal.planted import planted
from formal.runner import bit_induction, prove, refute
from formal.streams import check_streams, fires
from meds_hw.gateware.meds.rounds import BACK_TASKS, FRONT_TASKS, SLOTS, RoundScheduler
from meds_hw.schemes.meds.sets import STANDARD_SETS

SETS = (*STANDARD_SETS, SHORT)


def check_scheduler(b, dut, params, verdict_rule):
    """`verdict_rule` assumes or asserts what the verdicts must be. Returns what it tracks."""
    block, m = dut.block, b.m
    rounds, draw, commit = params(lambda p: p.t), block.draw.payload, block.commit.payload
    m.d.comb += block.run.eq(params.settled)

    def counter(name, step, width=3):
        value = Signal(width, name=name)
        m.d.sync += value.eq(value + step)
        return value

    # How far each stream has come. Three bits tell rounds apart that can be in flight together.
    tasks = {name: getattr(block.tasks, name) for name in FRONT_TASKS + BACK_TASKS}
    drawn = counter("drawn", fires(block.draw) & ~draw.again, len(draw.round))
    committed = counter("committed", fires(block.commit), len(draw.round))
    given = {name: counter(f"given_{name}", fires(port)) for name, port in tasks.items()}
    judged = counter("judged", fires(block.rank))
    with m.If(fires(block.draw) & draw.again):
        m.d.sync += [count.eq(committed) for count in (judged, *map(given.get, FRONT_TASKS))]

    # What a slot holds is settled when it is drawn, and the verdicts tell the truth about it.
    contents = data.StructLayout(
        {"a_singular": 1, "block_singular": 1, "probe": 1, "code": len(block.code)}
    )
    slots = Signal(data.ArrayLayout(contents, SLOTS))
    with m.If(fires(block.draw)):
        slot = slots[draw.round[:2]]
        m.d.sync += [slot.a_singular.eq(b.any(1)), slot.block_singular.eq(b.any(1))]
        m.d.sync += slot.probe.eq(draw.probe)
        with m.If(~draw.again):
            m.d.sync += slot.code.eq(block.code)
    rank_owed = given["rank"] != judged
    block_owed = Cat(given[name] != judged for name in ("code", "row", "lead")).all()
    due, oldest = slots[judged[:2]], slots[committed[:2]]
    verdict_rule("rank", ~block.rank.valid | rank_owed & (block.rank.payload == due.a_singular))
    verdict_rule(
        "block", ~block.block.valid | block_owed & (block.block.payload == due.block_singular)
    )
    b.check("verdicts go in pairs", fires(block.rank) == fires(block.block))

    failed = oldest.a_singular | oldest.block_singular
    with m.If(block.commit.valid):
        b.check(
            "rounds commit once each and in order",
            (commit.round == committed) & (committed < rounds),
        )
        b.check(
            "on their own verdicts",
            (judged == committed[:3]) & block.rank.valid & block.block.valid,
        )
        b.check("only if they passed", (oldest.code != 0) | ~failed & ~oldest.probe)
        b.check("with their code", commit.code == oldest.code)
    forged = b.since(block.commit.valid & failed)
    b.check("a failed check rejects", block.rejected == forged | block.commit.valid & failed)
    with m.If(block.done & params.settled):
        loaded = Cat(given[name] == committed[:3] for name in BACK_TASKS).all()
        b.check("done only after every round", (committed == rounds) & loaded)
    b.check(
        "an inverse goes on exactly if its round commits",
        ~fires(block.block) | (block.forward == b.past(fires(block.commit))),
    )

    for name, port in tasks.items():
        limit = drawn if name in FRONT_TASKS else committed
        with m.If(port.valid):
            b.check(f"{name} takes the slots in order", port.payload.slot == given[name][:2])
            b.check(f"{name} is not early", given[name] != limit[:3])
            b.check(f"{name} has the code", port.payload.code == slots[given[name][:2]].code)
    with m.If(block.draw.valid & ~draw.again):
        b.check("rounds are drawn in order", (draw.round == drawn) & (drawn < rounds))
        b.check("a first drawing is plain", ~draw.probe & (draw.attempt.as_value() == 0))
        free = Cat((drawn - given[name])[:3] < SLOTS for name in BACK_TASKS).all()
        b.check("a slot is drawn only when free", free)
    with m.If(block.draw.valid & draw.again):
        quiet = Cat((given[name] == judged) & ~tasks[name].valid for name in FRONT_TASKS).all()
        b.check("a slot is redrawn only when unused", quiet & (draw.round == committed))
        b.check("and only after a failure", (failed | oldest.probe) & (oldest.code == 0))

    # MEDS's rules: redraw a singular A, then a singular B, and restart if neither was the cause.
    attempt, following = Signal.like(draw.attempt), Signal.like(draw.attempt)
    m.d.comb += following.eq(attempt)
    with m.If(oldest.a_singular & oldest.probe):
        m.d.comb += following.b_redraws.eq(attempt.b_redraws + 1)
    with m.Elif(oldest.a_singular):
        m.d.comb += following.a_redraws.eq(attempt.a_redraws + 1)
    with m.Elif(oldest.probe):
        m.d.comb += [following.eq(0), following.restarts.eq(attempt.restarts + 1)]
    probes = ~oldest.a_singular & ~oldest.probe
    with m.If(block.draw.valid & draw.again):
        b.check("the next attempt is MEDS's", (draw.attempt == following) & (draw.probe == probes))
        with m.If(block.draw.ready):
            m.d.sync += attempt.eq(following)
    with m.If(block.commit.valid):
        b.check("a commit names its attempt", commit.attempt == attempt)
        with m.If(block.commit.ready):
            m.d.sync += attempt.eq(0)

    offers = Cat(port.valid for port in (block.draw, block.commit, *tasks.values())).any()
    awaits = rank_owed & ~block.rank.valid | block_owed & ~block.block.valid
    moves = offers | awaits | fires(block.rank)
    b.check_within("never stuck", block.run & ~block.done & ~moves, 4)

    halted, redraw, probing = dut["halted"], dut["redraw"], dut["probing"]
    started, checked, loaded = dut["started"], dut["checked"], dut["loaded"]
    at = dut.ongoing
    rewinding = at("redraw") & ~redraw
    deciding = at("judge", "commit", "take")
    verdict_place = (committed - b.past(fires(block.commit)))[:3]

    def ahead(count):
        """How far `count` is ahead of the back tasks."""
        return (count - loaded)[:3]

    def handed(cursor, names):
        is_open = dut[f"{cursor.name}_open"]
        for name in names:
            yield ~is_open, ~tasks[name].valid
            yield (
                ~rewinding | (name in BACK_TASKS),
                given[name] == (cursor + (is_open & ~tasks[name].valid))[:3],
            )
        yield is_open, (cursor != (drawn if cursor is started else committed)[:3])

    b.invariants(
        [
            (1, (dut["drawn"] == drawn) & (commit.round == committed) & at(*dut.states())),
            (1, (committed <= drawn) & (drawn <= rounds) & (drawn - committed <= SLOTS)),
            (1, Cat(dut["codes"][k] == slots[k].code for k in range(SLOTS)).all()),
            (1, (ahead(committed) <= ahead(drawn)) & (ahead(drawn) <= SLOTS)),
            (1, ahead(started) <= ahead(drawn)),
            (1, ahead(committed) <= ahead(started + dut["started_open"])),
            (~rewinding, checked == judged),
            *((~rewinding, ahead(judged) <= ahead(given[name])) for name in FRONT_TASKS),
            (
                rewinding,
                Cat(
                    count == committed[:3] for count in (judged, *map(given.get, FRONT_TASKS))
                ).all(),
            ),
            (~halted, judged == verdict_place),
            (halted, (ahead(committed) <= ahead(judged)) & (ahead(judged) <= ahead(drawn))),
            (halted & ~at("take"), rewinding | (judged != committed[:3])),
            (halted, (committed != drawn) & ~at("commit") & (oldest.code == 0)),
            (halted & ~rewinding, (failed | oldest.probe) & (probing == probes)),
            (~halted | rewinding, probing == (oldest.probe & (committed != drawn))),
            *(
                ((k - committed)[:2].any() | (committed == drawn), ~slots[k].probe)
                for k in range(SLOTS)
            ),
            (oldest.probe, oldest.code == 0),
            (1, commit.attempt.as_value() == Mux(halted & ~rewinding, following, attempt)),
            (at("redraw"), halted & ~dut["started_open"] & (checked == started)),
            (redraw, at("redraw")),
            (block.draw.valid & draw.again, redraw),
            (deciding, block.rank.valid & block.block.valid),
            (~params.settled, (drawn == 0) & ~block.draw.valid),
            *handed(started, FRONT_TASKS),
            *handed(loaded, BACK_TASKS),
        ]
    )
    return SimpleNamespace(
        slots=slots, drawn=drawn, given=given, judged=judged, committed=committed
    )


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
    prove(rounds_bench(), bit_induction(6))


def test_a_scheduler_that_draws_into_a_full_slot_fails():
    with planted(RoundScheduler, "(drawn - loaded)", "(drawn - committed)"):
        refute(rounds_bench(), "only_when_free")


def test_a_scheduler_that_ignores_the_rank_of_mu_fails():
    with planted(RoundScheduler, "self.rejected | failed", "self.rejected | block_singular"):
        refute(rounds_bench(), "rejects")
