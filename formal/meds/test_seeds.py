"""The word mover: what each job moves, and what counts as agreeing with the digest."""

from amaranth import Cat, Mux, Signal

from formal.bench import Bench
from formal.meds.instances import CONFIG
from formal.memories import buffered
from formal.planted import planted
from formal.runner import bit_induction, prove, refute
from formal.streams import Order, check_streams, fires, stays_ready
from formal.test_store import store_contract
from meds_hw.gateware.meds.mover import SeedMover, Sink, Source
from meds_hw.gateware.storage.store import Store


def seeds_bench():
    b, mover = Bench(), SeedMover(CONFIG)
    dut, m = b.add(mover, hollow=[Store]), b.m
    store, given = dut.part("store").block, mover.job.payload
    check_streams(b, mover)
    stays_ready(b, "job", mover.job)
    store_contract(b, store, assumed=True)
    b.assume("a job has words", (given.count != 0) & (given.source.as_value() < len(Source)))
    b.assume("one digest", (given.source != Source.DIGEST) | (given.sink != Sink.COMPARE))

    begins, busy = fires(mover.job), ~mover.job.ready
    job = b.latest(given, begins)
    message, command = job.source == Source.MESSAGE, mover.command.payload
    tail_bytes = Mux(message & command.last, command.data[56:59], 8)
    sources = {
        Source.MEMORY: (store.o, store.o.payload),
        Source.XOF: (mover.squeezed, mover.squeezed.payload),
        Source.COMMAND: (mover.command, command.data),
        Source.MESSAGE: (mover.command, command.data & ((1 << Cat(0, 0, 0, tail_bytes)) - 1)),
        Source.DIGEST: (mover.digest, mover.digest.payload),
        Source.ENTROPY: (mover.entropy, mover.entropy.payload),
        Source.COUNTER: (None, mover.counter),
        Source.INDEX: (None, job.origin),
        Source.NOTHING: (None, 0),
    }
    enters, entering = Signal(), Signal(64)
    for source, (port, value) in sources.items():
        with m.If(job.source == source):
            made = dut["taking"] & dut["room"]
            m.d.comb += [enters.eq(made if port is None else fires(port)), entering.eq(value)]
    compares = fires(mover.digest) & (job.sink == Sink.COMPARE)
    sinks = {
        Sink.MEMORY: (store.write.en, store.write.data),
        Sink.XOF: (fires(mover.absorb), mover.absorb.payload.data),
        Sink.PACKER: (fires(mover.packer), mover.packer.payload.data),
        Sink.COMPARE: (compares, dut["out"].data),
    }
    leaves, leaving = Signal(), Signal(64)
    for sink, (passes, value) in sinks.items():
        b.check(f"only its own jobs reach {sink.name}", ~passes | busy & (job.sink == sink))
        with m.If(job.sink == sink):
            m.d.comb += [leaves.eq(passes), leaving.eq(value)]
    ports = (store.o, mover.squeezed, mover.command, mover.entropy, mover.digest)
    b.check("no other word is taken", sum(map(fires, ports)) <= enters + compares)
    order = Order(b, "words", enters, entering, leaves, leaving, capacity=3)

    left, target = Signal.like(job.count), Signal.like(job.target)
    m.d.sync += [left.eq(Mux(begins, given.count, left - enters))]
    m.d.sync += [target.eq(Mux(begins, given.target, target + store.write.en))]
    final = Mux(message, command.last, left == 1)
    wanting = b.since(begins, enters & final)
    b.check("takes exactly the job's words", ~enters | wanting)
    b.check("ready only when they have arrived", busy | ~wanting & (order.inside == 0))
    b.check("writes from the target on", ~store.write.en | (store.write.addr == target))
    asked = store.job.payload
    b.check("reads once", store.job.valid == b.past(begins) & (job.source == Source.MEMORY))
    b.check(
        "from the origin on",
        ~store.job.valid
        | (asked.address == job.origin[: len(asked.address)]) & (asked.count == job.count),
    )

    equal = b.past(compares & (leaving == mover.digest.payload))
    b.check(
        "agreed counts the words that are equal in every bit",
        mover.agreed == (b.past(mover.agreed) + b.past(equal))[: len(mover.agreed)],
    )
    b.cover("the digest agrees", mover.agreed == 4)

    flags = [(dut["source"], job.source), (dut["sink"], job.sink)]
    inner = dut["job"]
    places = [
        *((held, beat[:64]) for held, beat in buffered(b, dut.part("buffer"))),
        (dut["full"], dut["word"].data),
    ]
    b.invariants(
        [
            (1, (dut["taking"] == wanting) & (order.inside == sum(held for held, _ in places))),
            (order.following, order.ahead < order.inside),
            *(
                (
                    order.following & held & (order.ahead == sum(h for h, _ in places[:k])),
                    value == order.expected,
                )
                for k, (held, value) in enumerate(places)
            ),
            (busy, (inner.count == left) & (inner.target == target) & (inner.origin == job.origin)),
            (busy, (job.source != Source.DIGEST) | (job.sink != Sink.COMPARE)),
            *(
                (busy, flag == (field == key))
                for named, field in flags
                for key, flag in named.items()
            ),
        ]
    )
    return b


def test_word_mover():
    prove(seeds_bench(), bit_induction(3))


def test_a_comparison_that_skips_a_bit_fails():
    with planted(
        SeedMover,
        "same = out.data.word_select(k, 16) == self.digest.payload.word_select(k, 16)",
        "same = (out.data ^ self.digest.payload)[:63].word_select(k, 16) == 0",
    ):
        refute(seeds_bench(), "every_bit")
