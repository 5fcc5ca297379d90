"""The round pipeline as the engine wires it: scheduler, both stores' arbiters and verdict queue.

A matrix is one beat here, which names its round and says whether it must fail its check. The
arithmetic stages are queues of such beats that take any time.
"""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring

from formal.bench import Bench
from formal.meds.instances import AnySet
from formal.meds.test_rounds import SETS, check_scheduler
from formal.memories import queued
from formal.planted import planted
from formal.runner import bit_induction, bounded, prove, refute
from formal.streams import fires, stream_rules
from meds_hw.config import CoreConfig
from meds_hw.gateware.meds.datapath import Datapath
from meds_hw.gateware.meds.matrices import MatrixStore
from meds_hw.gateware.meds.rounds import SLOTS, RoundScheduler
from meds_hw.gateware.storage.fifo import Fifo
from meds_hw.gateware.storage.store import Store

NOTE = data.StructLayout({"round": 3, "a_singular": 1, "block_singular": 1, "probe": 1})


class Wired(wiring.Component):
    def __init__(self, index):
        self.m = Module()
        self.path = Datapath(self.m, CoreConfig(SETS), index)
        self.path.join_round_jobs(self.m)
        super().__init__({})

    def elaborate(self, platform):
        return self.m


class Queue:
    """A stage's input: it holds `depth` beats of `port`, and `take` uses up the oldest."""

    def __init__(self, b, port, take, depth):
        self.level = level = Signal(range(depth + 1))
        self.notes = [Signal(NOTE, name="note") for _ in range(depth)]
        self.has, self.oldest = level != 0, self.notes[0]
        stream_rules(b, "a stage's input", port)
        b.check("invariant: level", level <= depth)
        b.m.d.comb += port.ready.eq(level < depth)
        b.m.d.sync += level.eq(level + fires(port) - take)
        for place, (note, behind) in enumerate(zip(self.notes, [*self.notes[1:], 0], strict=True)):
            lands = fires(port) & (level - take == place)
            b.m.d.sync += note.eq(Mux(lands, port.payload, Mux(take, behind, note)))

    def holds(self, first, note_of):
        """Invariants: the beats are those of the rounds from `first` on."""
        for place, note in enumerate(self.notes):
            yield self.level > place, note.as_value() == note_of(first + place)


def pipeline_bench():
    b = Bench()
    params, m = AnySet(b, SETS), b.m
    wired = Wired(params.index)
    path, real = wired.path, {RoundScheduler, MatrixStore, Fifo}
    dut = b.add(wired, hollow={Store, *map(type, path.blocks.values())} - real)
    scheduler, rounds = dut.part("rounds"), path.rounds
    state = check_scheduler(b, scheduler, params, b.check)
    m.d.comb += [path.tree.step.payload.eq(0), path.transform.stored.valid.eq(0)]
    pauses, moves, facts = [], [], []

    def whenever(possible):
        pauses.append(b.any(1, "pause"))
        b.hint(~pauses[-1])
        moves.append(possible & ~pauses[-1])
        return moves[-1]

    def offer(port, possible, payload):
        m.d.comb += port.valid.eq(b.since(whenever(possible & ~port.valid), fires(port)))
        m.d.comb += Value.cast(port.payload).eq(payload)
        moves.append(fires(port))
        facts.append((port.valid, possible))

    def in_slot(number):
        slot = state.slots[number[:2]]
        return Cat(number[:3], slot.a_singular, slot.block_singular, slot.probe)

    # A slot reads as the latest round drawn into it, and as garbage while it is being drawn.
    draw, delivered = rounds.draw, {}
    m.d.comb += draw.ready.eq(whenever(draw.valid))
    for name in ("left", "right"):
        arbiter, store = dut.part(name), dut.part(f"{name}.store").block
        job, busy = arbiter["job"], b.since(fires(store.job), fires(store.o))
        latest = state.drawn - 1 - (state.drawn - 1 - job.slot)[:2]
        overwritten = draw.valid & (draw.payload.round[:2] == job.slot)
        m.d.comb += store.job.ready.eq(~busy)
        offer(store.o, busy, Mux(overwritten, b.any(NOTE.size), in_slot(latest)))

        block, working = arbiter.block, arbiter.ongoing("start", "deliver")
        delivering, served = arbiter.ongoing("deliver"), []
        for key in block.tasks.signature.members:
            task, sink = getattr(block.tasks, key), getattr(block.sinks, key)
            served.append(working & (job.sink == block.names.index(key)))
            sent = served[-1] & delivering & ~busy
            delivered[key] = state.given[key] + sent
            facts.append((served[-1], task.valid & (job.slot == task.payload.slot)))
            facts.append((served[-1] & ~sent, sink.ready))
        facts += [
            (1, working == Cat(served).any()),
            (1, block.serving == Mux(delivering, 1 << job.sink, 0)),
            (1, Mux(working, arbiter["tasked"], arbiter.ongoing("idle"))),
            (busy, delivering),
        ]

    rank = Queue(b, path.rank.i, fires(path.rank.verdict), 1)
    offer(path.rank.verdict, rank.has, rank.oldest.a_singular)

    lead, inverter, transform = path.lead, path.inverter, path.transform
    code, row, right = (Queue(b, port, fires(lead.o), 2) for port in (lead.job, lead.a, lead.b))
    b.check(
        "a leading block is of one round", ~(row.has & right.has) | (row.oldest == right.oldest)
    )
    offer(lead.o, code.has & row.has & right.has, right.oldest)

    block = Queue(b, inverter.i, fires(inverter.o), 1)
    judged = b.since(fires(inverter.verdict), fires(inverter.o))
    offer(inverter.verdict, block.has & ~judged, block.oldest.block_singular)
    offer(inverter.o, judged, block.oldest)

    hashes = Signal()
    ports = (transform.job, transform.t, transform.a, transform.b)
    job, *factors = back = [Queue(b, port, hashes, 2) for port in ports]
    complete = Cat(queue.has for queue in back).all()
    m.d.comb += hashes.eq(whenever(complete))
    hashed, last = b.count(hashes, 2047), params(lambda p: p.t)
    with m.If(complete):
        b.check("no more than t rounds reach the hash", hashed < last)
        for factor in factors:
            b.check("each once, in order, as it passed", factor.oldest.as_value() == hashed[:3])

    moves += [fires(lead.job), fires(transform.job)]
    still = params.settled & ~Cat(*moves, *pauses).any()
    b.check_within("no deadlock", still & (hashed < last), 6)
    restarted = b.since(rounds.commit.valid & rounds.commit.payload.attempt.restarts.any())
    b.cover("all rounds are hashed", hashed == last)
    b.cover("one after a restart", hashes & restarted)
    b.hint(params.index == len(SETS) - 1)

    def equal(one, other):
        return (one - other)[:3] == 0

    verdicts = queued(b, dut.part("ranks"))
    ranked = state.judged + sum(used for used, _ in verdicts)
    led = state.judged + (block.has & ~judged)
    passing = block.has & rounds.forward & (judged | scheduler.ongoing("take"))
    facts += [
        (1, equal(ranked + rank.level, delivered["rank"])),
        (1, equal(led + code.level, state.given["code"])),
        (1, equal(led + row.level, delivered["row"]) & equal(led + right.level, delivered["lead"])),
        (1, hashed + job.level == state.committed),
        (1, factors[0].level + passing == job.level),
        (1, equal(hashed + factors[1].level, delivered["a"])),
        (1, equal(hashed + factors[2].level, delivered["b"])),
        (judged, block.has),
        (passing, block.oldest.as_value() == (state.committed - 1)[:3]),
        (block.has & ~judged, block.oldest.as_value() == in_slot(state.judged)),
        *rank.holds(ranked, in_slot),
        *row.holds(led, in_slot),
        *right.holds(led, in_slot),
        *(fact for queue in factors for fact in queue.holds(hashed, lambda number: number[:3])),
    ]
    for place, (used, singular) in enumerate(verdicts):
        number = state.judged + place - ~path.ranks.o.valid
        facts.append((used, singular == NOTE(in_slot(number)).a_singular))
    for ahead in range(SLOTS):
        number = scheduler["loaded"] + ahead
        waits = (state.committed - scheduler["loaded"])[:3] > ahead
        facts.append((waits, in_slot(number) == number[:3]))
    b.invariants(facts)
    return b


def test_pipeline():
    prove(pipeline_bench(), bit_induction(8))


def test_a_pipeline_that_never_drops_a_failed_inverse_deadlocks():
    with planted(Datapath, "m.If(rounds.run & ~rounds.forward)", "m.If(0)"):
        refute(pipeline_bench(), "deadlock", bounded(70))


def test_a_pipeline_that_loads_unchecked_matrices_fails():
    with planted(RoundScheduler, "loaded != committed[:near])", "loaded != drawn[:near])"):
        refute(pipeline_bench(), "in_order", bounded(120))
