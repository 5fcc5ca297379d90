"""The word mover: what each job moves, and what counts as agreeing with the digest."""

from amaranth import Mux, Signal
from amaranth.lib import data

from formal.bench import Bench
from formal.meds.contracts import move_contract
from formal.meds.instances import CONFIG
from formal.memories import buffered
from formal.planted import Bug
from formal.runner import bit_induction, prove, refute
from formal.streams import Order, check_streams, fires, stays_ready
from formal.test_store import store_contract
from meds_hw.gateware.meds.mover import SeedMover, Sink, Source
from meds_hw.gateware.meds.seed_map import SEED
from meds_hw.gateware.storage.store import Store
from meds_hw.protocol import TAIL, WORD_BYTES

METHOD = bit_induction(3)


def from_source(b, dut, job):
    """Whether a word enters from the job's source in this cycle, and what it must be."""
    command = dut.command.payload
    tail_bytes = data.StructLayout(TAIL)(command.data).count % WORD_BYTES
    message_bits = 8 * Mux(command.last, tail_bytes, WORD_BYTES)
    sources = {
        Source.MEMORY: (dut.store.o, dut.store.o.payload),
        Source.XOF: (dut.squeezed, dut.squeezed.payload),
        Source.COMMAND: (dut.command, command.data),
        Source.MESSAGE: (dut.command, command.data & ((1 << message_bits) - 1)),
        Source.DIGEST: (dut.digest, dut.digest.payload),
        Source.ENTROPY: (dut.entropy, dut.entropy.payload),
        Source.COUNTER: (None, dut.counter),
        Source.INDEX: (None, job.origin),
        Source.NOTHING: (None, 0),
    }
    enters, entering, made = Signal(), Signal(64), dut.taking & dut.buffer.i.ready
    for source, (port, value) in sources.items():
        with b.m.If(job.source == source):
            b.m.d.comb += [enters.eq(made if port is None else fires(port)), entering.eq(value)]
    return enters, entering


def to_sink(b, dut, job, compares):
    """Whether a word reaches the job's sink now, and that word. No other sink gets one."""
    sinks = {
        Sink.MEMORY: (dut.store.write.en, dut.store.write.data),
        Sink.XOF: (fires(dut.absorb), dut.absorb.payload.data),
        Sink.PACKER: (fires(dut.packer), dut.packer.payload.data),
        Sink.COMPARE: (compares, dut.buffer.o.payload.data),
    }
    leaves, leaving = Signal(), Signal(64)
    for sink, (passes, value) in sinks.items():
        own = ~dut.job.ready & (job.sink == sink)
        b.check(f"only its own jobs reach {sink.name}", ~passes | own)
        with b.m.If(job.sink == sink):
            b.m.d.comb += [leaves.eq(passes), leaving.eq(value)]
    return leaves, leaving


def check_span(b, dut, job, enters, inside):
    """A job moves its number of words, from its origin and to its target."""
    store, given, begins, busy = dut.store, dut.job.payload, fires(dut.job), ~dut.job.ready
    left, target = Signal.like(job.count), Signal.like(job.target)
    b.m.d.sync += left.eq(Mux(begins, given.count, left - enters))
    b.m.d.sync += target.eq(Mux(begins, given.target, target + store.write.en))
    final = Mux(job.source == Source.MESSAGE, dut.command.payload.last, left == 1)
    wanting = b.since(begins, enters & final)
    b.check("takes exactly the job's words", ~enters | wanting)
    b.check("ready only when they have arrived", busy | ~wanting & (inside == 0))
    b.check("writes from the target on", ~store.write.en | (store.write.addr == target))
    asked = store.job.payload
    b.check("reads once", store.job.valid == b.past(begins) & (job.source == Source.MEMORY))
    span = (asked.address == job.origin[: len(asked.address)]) & (asked.count == job.count)
    b.check("from the origin on", ~store.job.valid | span)

    inner = dut.current
    b.invariants(
        [
            (1, dut.taking == wanting),
            (busy, (inner.count == left) & (inner.target == target) & (inner.origin == job.origin)),
            (busy, (job.source != Source.DIGEST) | (job.sink != Sink.COMPARE)),
            *((busy, flag == (job.source == key)) for key, flag in dut.source.items()),
            *((busy, flag == (job.sink == key)) for key, flag in dut.sink.items()),
        ]
    )


def words_inside(b, dut, order):
    """Invariants: where the words are that have entered and not left."""
    places = [(held, dut.word.shape()(beat).data) for held, beat in buffered(b, dut.buffer)]
    places.append((dut.full, dut.word.data))
    yield 1, order.inside == sum(held for held, _ in places)
    yield order.following, order.ahead < order.inside
    for k, (held, value) in enumerate(places):
        ahead = sum(earlier for earlier, _ in places[:k])
        yield order.following & held & (order.ahead == ahead), value == order.expected


def seeds_bench():
    b, mover = Bench(), SeedMover(CONFIG)
    dut = b.add(mover, hollow=[Store])
    check_streams(b, mover)
    stays_ready(b, "job", mover.job)
    store_contract(b, dut.store, assumed=True)
    move_contract(b, mover, assumed=True)

    job = b.latest(mover.job.payload, fires(mover.job))
    compares = fires(mover.digest) & (job.sink == Sink.COMPARE)
    enters, entering = from_source(b, dut, job)
    leaves, leaving = to_sink(b, dut, job, compares)
    ports = (dut.store.o, mover.squeezed, mover.command, mover.entropy, mover.digest)
    b.check("no other word is taken", sum(map(fires, ports)) <= enters + compares)
    order = Order(b, "words", enters, entering, leaves, leaving, capacity=3)
    check_span(b, dut, job, enters, order.inside)
    b.invariants(words_inside(b, dut, order))

    equal = b.past(compares & (leaving == mover.digest.payload))
    counted = (b.past(mover.agreed) + b.past(equal))[: len(mover.agreed)]
    b.check("agreed counts the words that are equal in every bit", mover.agreed == counted)
    b.cover("the digest agrees", mover.agreed == SEED)
    return b


def test_word_mover():
    prove(seeds_bench(), METHOD)


def test_a_comparison_that_skips_a_bit_fails():
    bug = Bug(
        SeedMover,
        "out.payload.data.word_select(k, 16) == self.digest.payload.word_select(k, 16)",
        "(out.payload.data ^ self.digest.payload)[:63].word_select(k, 16) == 0",
    )
    refute(seeds_bench, bug, "every_bit", METHOD)
