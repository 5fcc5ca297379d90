"""The round pipeline as the engine wires it: scheduler, both stores' arbiters and verdict queue.

A matrix is one beat here, which names its round and says whether it must fail its check. The
arithmetic stages are queues of such beats that take any time.
"""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring

from formal.bench import Bench
from formal.meds.instances import AnySet
from formal.meds.scheduler import NEAR_BITS, SETS, check_scheduler, near
from formal.memories import queued
from formal.planted import Bug
from formal.runner import bit_induction, prove, refute
from formal.streams import fires, stream_rules
from meds_hw.config import CoreConfig
from meds_hw.gateware.meds.datapath import Datapath
from meds_hw.gateware.meds.matrices import MatrixStore
from meds_hw.gateware.meds.rounds import SLOTS, RoundScheduler, slot_of
from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.fifo import Fifo
from meds_hw.gateware.storage.scrub import SCRUB
from meds_hw.gateware.storage.store import Store
from meds_hw.schemes.meds.limits import MAX_ROUNDS

NOTE = data.StructLayout({"round": NEAR_BITS, "a_singular": 1, "block_singular": 1, "probe": 1})
METHOD = bit_induction(8)


class Wired(wiring.Component):
    """The datapath without a program."""

    def __init__(self, index):
        self.m = Module()
        self.path = Datapath(self.m, CoreConfig(SETS), index, SCRUB.create())
        super().__init__({})

    def elaborate(self, platform):
        expose(self, **self.path.blocks)
        return self.m


class StageInput:
    """Holds `depth` beats of `port`, and `take` uses up the oldest."""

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


def equal(one, other):
    return near(one - other) == 0


class Pipeline:
    """The real scheduler, arbiters and verdict queue, with stand-ins for all else."""

    def __init__(self):
        self.b = b = Bench()
        self.params = AnySet(b, SETS)
        wired, real = Wired(self.params.index), {RoundScheduler, MatrixStore, Fifo}
        self.dut = dut = b.add(wired, hollow={Store, *map(type, wired.path.blocks.values())} - real)
        self.rounds = check_scheduler(b, dut.rounds, self.params, b.check)
        b.m.d.comb += [dut.tree.step.payload.eq(0), dut.transform.stored.valid.eq(0)]
        b.relies_on("no round is challenged")
        b.relies_on("a matrix is one beat, and a stage a short queue that takes any time")
        self.events = [fires(dut.lead.job), fires(dut.transform.job)]
        """Whatever is no deadlock: something moves, or a stand-in chooses to pause."""
        self.delivered = {}
        """For each task, how many of its beats have left the store."""
        b.m.d.comb += dut.rounds.draw.ready.eq(self.whenever(dut.rounds.draw.valid))

    def whenever(self, possible):
        pause = self.b.any(1, "pause")
        self.b.hint(~pause)
        self.events += [pause, possible]
        return possible & ~pause

    def offer(self, port, possible, payload):
        b = self.b
        b.m.d.comb += port.valid.eq(b.since(self.whenever(possible & ~port.valid), fires(port)))
        b.m.d.comb += Value.cast(port.payload).eq(payload)
        self.events.append(fires(port))
        b.invariants([(port.valid, possible)])

    def in_slot(self, number):
        """The beat of the round with this number."""
        slot = self.rounds.slot(number)
        return Cat(near(number), slot.a_singular, slot.block_singular, slot.probe)


def stand_in_for_store(p, arbiter):
    """A slot reads as the latest round drawn into it, and as garbage while it is being drawn."""
    b, store, job, draw = p.b, arbiter.store, arbiter.current, p.dut.rounds.draw
    busy, newest = b.since(fires(store.job), fires(store.o)), p.rounds.drawn - 1
    latest = newest - slot_of(newest - job.slot)
    overwritten = draw.valid & (slot_of(draw.payload.round) == job.slot)
    b.m.d.comb += store.job.ready.eq(~busy)
    p.offer(store.o, busy, Mux(overwritten, b.any(NOTE.size), p.in_slot(latest)))

    working, delivering = arbiter.fsm.ongoing("start", "deliver"), arbiter.fsm.ongoing("deliver")
    served = []
    for key in arbiter.tasks.signature.members:
        task, sink = getattr(arbiter.tasks, key), getattr(arbiter.sinks, key)
        served.append(working & (job.sink == arbiter.names.index(key)))
        sent = served[-1] & delivering & ~busy
        p.delivered[key] = p.rounds.given[key] + sent
        b.invariants([(served[-1], task.valid & (job.slot == task.payload.slot))])
        b.invariants([(served[-1] & ~sent, sink.ready)])
    b.invariants(
        [
            (1, working == Cat(served).any()),
            (1, arbiter.serving == Mux(delivering, 1 << job.sink, 0)),
            (1, Mux(working, arbiter.tasked, arbiter.fsm.ongoing("idle"))),
            (busy, delivering),
        ]
    )


def stand_in_for_rank_check(p):
    b, dut, judged = p.b, p.dut, p.rounds.judged
    rank = StageInput(b, dut.rank.i, fires(dut.rank.verdict), 1)
    p.offer(dut.rank.verdict, rank.has, rank.oldest.a_singular)

    verdicts = queued(b, dut.ranks)
    ranked = judged + sum(used for used, _ in verdicts)
    b.invariants([(1, equal(ranked + rank.level, p.delivered["rank"]))])
    b.invariants(rank.holds(ranked, p.in_slot))
    for place, (used, singular) in enumerate(verdicts):
        number = judged + place - ~dut.ranks.o.valid
        b.invariants([(used, singular == NOTE(p.in_slot(number)).a_singular)])


def stand_in_for_leading_block(p):
    """`Lead` and the inverter. Gives whether a committed round's inverse is still in the latter."""
    b, lead, inverter, scheduler, rounds = p.b, p.dut.lead, p.dut.inverter, p.dut.rounds, p.rounds
    ports = (lead.job, lead.a, lead.b)
    code, row, right = (StageInput(b, port, fires(lead.o), 2) for port in ports)
    both = row.has & right.has
    b.check("a leading block is of one round", ~both | (row.oldest == right.oldest))
    p.offer(lead.o, code.has & both, right.oldest)

    block = StageInput(b, inverter.i, fires(inverter.o), 1)
    judged = b.since(fires(inverter.verdict), fires(inverter.o))
    p.offer(inverter.verdict, block.has & ~judged, block.oldest.block_singular)
    p.offer(inverter.o, judged, block.oldest)

    led = rounds.judged + (block.has & ~judged)
    passing = block.has & scheduler.forward & (judged | scheduler.fsm.ongoing("take"))
    b.invariants(
        [
            (1, equal(led + code.level, rounds.given["code"])),
            (1, equal(led + row.level, p.delivered["row"])),
            (1, equal(led + right.level, p.delivered["lead"])),
            (judged, block.has),
            (passing, block.oldest.as_value() == near(rounds.committed - 1)),
            (block.has & ~judged, block.oldest.as_value() == p.in_slot(rounds.judged)),
            *row.holds(led, p.in_slot),
            *right.holds(led, p.in_slot),
        ]
    )
    return passing


def check_hashed_rounds(p, passing):
    """Stands in for the transform. Gives whether it ends a round, and how many it has ended."""
    b, transform, rounds, hashes = p.b, p.dut.transform, p.rounds, Signal()
    ports = (transform.job, transform.t, transform.a, transform.b)
    job, *factors = inputs = [StageInput(b, port, hashes, 2) for port in ports]
    complete = Cat(each.has for each in inputs).all()
    b.m.d.comb += hashes.eq(p.whenever(complete))
    hashed = b.count(hashes, MAX_ROUNDS - 1)
    with b.m.If(complete):
        b.check("no more than t rounds reach the hash", hashed < rounds.total)
        for factor in factors:
            b.check("each once, in order, as it passed", factor.oldest.as_value() == near(hashed))

    b.invariants(
        [
            (1, hashed + job.level == rounds.committed),
            (1, factors[0].level + passing == job.level),
            (1, equal(hashed + factors[1].level, p.delivered["a"])),
            (1, equal(hashed + factors[2].level, p.delivered["b"])),
            *(fact for factor in factors for fact in factor.holds(hashed, near)),
        ]
    )
    loaded = p.dut.rounds.progress.loaded
    for ahead in range(SLOTS):
        waits = near(rounds.committed - loaded) > ahead
        b.invariants([(waits, p.in_slot(loaded + ahead) == near(loaded + ahead))])
    return hashes, hashed


def pipeline_bench():
    p = Pipeline()
    b, scheduler, total = p.b, p.dut.rounds, p.rounds.total
    stand_in_for_store(p, p.dut.left)
    stand_in_for_store(p, p.dut.right)
    stand_in_for_rank_check(p)
    hashes, hashed = check_hashed_rounds(p, stand_in_for_leading_block(p))

    still = scheduler.run & ~Cat(p.events).any()
    b.check_within("no deadlock", still & (hashed < total), 6)
    restarted = b.since(scheduler.commit.valid & scheduler.commit.payload.attempt.restarts.any())
    b.cover("all rounds are hashed", hashed == total)
    b.cover("one after a restart", hashes & restarted)
    b.hint(p.params.index == len(SETS) - 1)
    return b


def test_pipeline():
    prove(pipeline_bench(), METHOD)


def test_a_pipeline_that_never_drops_a_failed_inverse_deadlocks():
    bug = Bug(Datapath, "rounds.run & ~rounds.forward", "0")
    refute(pipeline_bench, bug, "deadlock", METHOD, cycles=70)


def test_a_pipeline_that_loads_unchecked_matrices_fails():
    bug = Bug(RoundScheduler, "at.loaded != _near(at.committed)", "at.loaded != _near(at.drawn)")
    refute(pipeline_bench, bug, "in_order", METHOD, cycles=120)
