"""The sparse times dense multiplier: its products, its addresses, its streams and its timing."""

import pytest
from amaranth import Cat, Const, Mux, Signal, Value

from formal.bench import Bench
from formal.memories import queued
from formal.planted import Bug
from formal.runner import bounded, prove, refute, split_induction
from formal.streams import check_streams, fires, stays_ready, stream_ports
from meds_hw.gateware.poly.cyclic import CyclicMultiplier
from meds_hw.gateware.poly.cyclic.accumulator import ChunkAccumulator
from meds_hw.gateware.poly.cyclic.factors import FactorMemory
from meds_hw.gateware.poly.cyclic.geometry import BEAT_BITS, MAX_PADDING, beats, factor_words
from meds_hw.gateware.poly.cyclic.lanes import ADDRESS_LATENCY, RotationLanes
from meds_hw.gateware.poly.cyclic.loader import FactorLoader
from meds_hw.gateware.poly.cyclic.positions import PositionTable
from meds_hw.gateware.poly.cyclic.schedule import PassSchedule
from meds_hw.gateware.select import select
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import Lifetime


def wide():
    lengths = (17669, 35851, 57637)
    return CyclicMultiplier(
        lengths, 150, lanes=14, width=256, chunk_words=16, depth=1024, loaders=2
    )


def narrow():
    return CyclicMultiplier([17669], 76, lanes=10, width=128, chunk_words=32, depth=1024)


def small():
    return CyclicMultiplier([300, 700], 4, lanes=2, width=128, chunk_words=2, depth=16)


SIZES = [small, *(pytest.param(make, marks=pytest.mark.slow) for make in (narrow, wide))]


def add(b, block, **options):
    """Add a multiplier that is never scrubbed."""
    b.m.d.comb += [lifetime.ends(block.scrub).eq(0) for lifetime in Lifetime]
    return b.add(block, **options)


def any_length(b, block):
    """Hold `select` at any one value. Gives `known(f)`, which is f(n) for that length."""
    lengths = block.geometry.lengths
    index = b.constant(range(len(lengths)), "select") if len(lengths) > 1 else Const(0)
    b.m.d.comb += block.select.eq(index)
    jobs = [block.job, *(loader.job for loader in block.loaders)]
    b.assume("select is 4 cycles old", (b.count(1, 4) == 4) | ~Cat(j.valid for j in jobs).any())
    return lambda quantity: select(index, [quantity(n) for n in lengths])


def assume_job_fits(b, job, known):
    words = job.payload.words
    b.assume("a job is for 1 to ⌈n/64⌉ beats", ~job.valid | (words != 0) & (words <= known(beats)))


def within(address, base, size):
    return (address >= base) & (address < base + size)


PRODUCT_CYCLES = 48


def product_bench(n=67, width=64, weight=3):
    """One factor is loaded and multiplied, with nothing stalled. The solver picks a bit."""
    depth = factor_words(n, width, 1) + 1
    block = CyclicMultiplier([n], weight, lanes=2, width=width, chunk_words=1, depth=depth)
    b = Bench()
    dut, m, (loader,), o = add(b, block), b.m, block.loaders, block.o
    dense = b.constant(beats(n) * BEAT_BITS, "dense")
    positions = [b.constant(range(n), f"position{k}") for k in range(weight)]
    bit = b.constant(range(beats(n) * BEAT_BITS), "bit")

    b.relies_on("one factor is loaded and multiplied at once, and no stream stalls")
    now, loading = b.count(1, weight), b.since(fires(loader.job))
    taken, given = (b.count(fires(port), beats(n)) for port in (loader.i, o))
    m.d.comb += [
        loader.job.valid.eq(~loading),
        loader.job.payload.eq(1),
        loader.i.valid.eq(1),
        loader.i.payload.eq(dense.word_select(taken, BEAT_BITS)),
        block.position.valid.eq(now < weight),
        block.position.payload.first.eq(now == 0),
        block.position.payload.value.eq(select(now, positions)),
        block.job.valid.eq(loading & loader.job.ready & ~b.since(fires(block.job))),
        block.job.payload.base.eq(1),
        block.job.payload.words.eq(beats(n)),
        o.ready.eq(1),
    ]

    def coefficient(index):
        return (index >= 0) & dense[: n + -n % 8].bit_select(index.as_unsigned(), 1)

    shares = [coefficient(bit - p) ^ coefficient(bit + n - p) for p in positions]
    place, beat = bit[:6], bit[6:]
    with m.If(o.valid & (given == beat)):
        due = (bit < n) & Cat(shares).xor()
        b.check("any bit is the cyclic product's", o.payload.bit_select(place, 1) == due)
    b.cover("the whole product has left", (given == beats(n)) & block.idle)

    # The solver gets there much sooner if it has first shown this of each lane.
    schedule, term = dut.schedule, dut.schedule.term
    shift_bits = block.geometry.shift_bits
    latency = ADDRESS_LATENCY + block.factors.latency + shift_bits // 2
    in_word = term.valid & (schedule.chunk == bit[shift_bits:]) & (bit < n)
    for index, share in enumerate(shares):
        row, lane = divmod(index, 2)
        with m.If(b.past(in_word & (schedule.row == row), latency)):
            found = dut.lanes.terms[lane].bit_select(bit[:shift_bits], 1)
            b.check("a lane gives its rotation", found == share)
    return b


@pytest.mark.parametrize(("n", "width"), [(67, 64), pytest.param(137, 128, marks=pytest.mark.slow)])
def test_product(n, width):
    prove(product_bench(n, width), bounded(PRODUCT_CYCLES), cover_depth=PRODUCT_CYCLES)


@pytest.mark.parametrize(
    "bug",
    [
        Bug(RotationLanes, ">= chunk1", "> chunk1"),
        pytest.param(Bug(FactorLoader, "beat2 ^ Mux(", "beat2 | Mux("), marks=pytest.mark.slow),
    ],
    ids=["a lane wraps late", "padding hides the extension"],
)
def test_a_wrong_product_fails(bug):
    refute(product_bench, bug, "cyclic_product", bounded(PRODUCT_CYCLES))


def check_schedule(b, g, schedule, known):
    busy, term = ~schedule.job.ready, schedule.term
    last_beat = (schedule.chunk << g.beat_bits) + schedule.beats_left
    b.invariants(
        [
            (~busy, ~term.valid),
            (~term.valid, term.index == 0),
            (busy, last_beat < known(beats)),
            (busy, term.index <= schedule.beats_left[g.beat_bits :]),
        ]
    )


def lanes_bench(make=small):
    """The table's memories are free, so a lane may have any position in any cycle."""
    b, block = Bench(), make()
    dut = add(b, block, hollow=[Ram, FactorLoader, ChunkAccumulator])
    g, m, job, schedule, lanes = block.geometry, b.m, block.job, dut.schedule, dut.lanes
    known = any_length(b, block)
    assume_job_fits(b, job, known)
    base = b.latest(job.payload.base, fires(job))
    size = known(g.factor_words)
    b.assume("a factor lies within the memory", job.payload.base + size <= g.depth)

    check_schedule(b, g, schedule, known)
    with m.If(~job.ready):
        b.check("invariant: start", schedule.start == base + schedule.chunk)
        b.check("invariant: base", base + size <= g.depth)
    its_base = b.past(base, ADDRESS_LATENCY)
    for raised, read in zip(lanes.raised, lanes.reads, strict=True):
        below_n = (raised >= MAX_PADDING) & (raised < known(lambda n: n + MAX_PADDING))
        b.assume("the table gives positions below n", below_n)
        with m.If(b.past(schedule.reading, ADDRESS_LATENCY)):
            b.check("a read is in its factor", within(read.addr, its_base, size))

    # From `used`, which is a cycle after its step, to the lane's word.
    latency = ADDRESS_LATENCY - 1 + block.factors.latency + g.shift_bits // 2
    started = b.count(1, latency + 2) == latency + 2
    for lane, word in enumerate(lanes.terms):
        unused = b.past(schedule.term.last_pass & ~dut.table.filled[lane], latency + 1)
        with m.If(started & unused & b.past(unused)):
            b.check("an idle lane adds zero", word == 0)
    b.cover("a lane is idle beside a busy one", started & unused & lanes.terms[0].any())
    b.cover("a factor's second word is read", lanes.reads[0].addr == its_base + 1)
    return b


LANES_METHOD = split_induction(12)


@pytest.mark.parametrize("make", SIZES)
def test_lanes(make):
    prove(lanes_bench(make), LANES_METHOD)


@pytest.mark.parametrize(
    ("bug", "claim"),
    [
        (Bug(RotationLanes, "straight1 + n", "straight1 + n + g.width"), "in_its_factor"),
        (Bug(RotationLanes, "self.used[lane]", "self.used[0]"), "adds_zero"),
    ],
    ids=["a wrapped read is a word late", "an idle lane repeats a position"],
)
def test_a_faulty_lane_fails(bug, claim):
    refute(lanes_bench, bug, claim, LANES_METHOD)


def loader_bench(make=small):
    b, block = Bench(), make()
    dut = add(b, block, hollow=[Ram, RotationLanes, PassSchedule, PositionTable, ChunkAccumulator])
    g, m, known = block.geometry, b.m, any_length(b, block)
    size = known(g.factor_words)
    for loader in dut.factors.parts:
        job, i = loader.port.job, loader.port.i
        b.assume("a factor lies within the memory", job.payload + size <= g.depth)
        stays_ready(b, "a loader's job", job)
        base = b.latest(job.payload, fires(job))
        taken = b.count(fires(i), beats(max(g.lengths)) + 1, clear=fires(job))
        wanting = b.since(fires(job)) & (taken < known(beats))
        b.check("it takes the factor's beats, one per clock", i.ready == wanting)
        b.check("it is busy until then", ~(wanting & job.ready))
        for store in loader.stores:
            address, waited = store.payload.address, b.past(store.valid & ~store.ready)
            with m.If(store.valid):
                b.check("a write is in its factor", within(address, base, size))
                b.check("and within its job", ~job.ready)
            b.check("no word is lost", ~waited | store.valid & (address == b.past(address)))
            b.cover("a word waits for its turn", waited)
        b.invariants(
            [
                (1, loader.base == base),
                (loader.busy, base + size <= g.depth),
                (loader.running, loader.busy),
                (wanting, loader.running & (loader.index == taken)),
                (wanting, loader.last_wanted == (taken == known(beats) - 1)),
            ]
        )
    return b


LOADER_METHOD = split_induction(10)


@pytest.mark.parametrize("make", SIZES)
def test_loaders(make):
    prove(loader_bench(make), LOADER_METHOD)


def test_a_write_port_that_skips_a_turn_fails():
    bug = Bug(FactorMemory, "turn == len(stores) - 1", "turn == len(stores) - 2")
    refute(loader_bench, bug, "is_lost", LOADER_METHOD)


def streams_bench():
    b, block = Bench(), small()
    dut = add(b, block, hollow=[Ram, RotationLanes, FactorMemory])
    g, m, job, o, queue = block.geometry, b.m, block.job, block.o, dut.accumulator.queue
    known = any_length(b, block)
    assume_job_fits(b, job, known)
    b.assume("no position arrives during a job", ~block.position.valid | job.ready & ~job.valid)
    check_streams(b, block)
    stays_ready(b, "job", job)
    b.check("the queue has room", ~queue.i.valid | queue.i.ready)

    owed = Signal(range(4 * beats(max(g.lengths))), name="owed")
    m.d.sync += owed.eq(owed + Mux(fires(job), job.payload.words, 0) - fires(o))
    b.check("it gives no beat too many", ~o.valid | (owed != 0))
    b.check("it is idle only when all are given", ~block.idle | (owed == 0))
    b.cover("a job is taken while beats are owed", fires(job) & (owed != 0))
    b.cover("a pass waits for room", ~job.ready & ~dut.schedule.reading)
    check_schedule(b, g, dut.schedule, known)
    check_all_is_counted(b, dut, owed)
    return b


def check_all_is_counted(b, dut, owed):
    """Follow the last passes' words from the schedule to the output, and add them up."""
    g, schedule, accumulator = dut.geometry, dut.schedule, dut.accumulator
    queue, outlet, index = accumulator.queue, accumulator.outlet, accumulator.index
    now, *under_way = (*dut.terms, accumulator.summed)
    places = [(term.valid & term.last_pass, term.label) for term in under_way]
    places += [(used, g.label(word[g.width :])) for used, word in reversed(queued(b, queue))]

    chunks = finishing = now.valid & now.last_pass
    words = Mux(finishing, g.chunk_words - now.index, 0)
    left = Mux(dut.job.ready, 0, schedule.beats_left + 1 - finishing * now.index * g.word_beats)
    for used, label in places:
        chunks = (chunks + (used & label.ends_chunk))[:3]
        words = (words + used)[: len(now.index) + 3]
        left = (left + Mux(used, label.last_beat + 1, 0))[: len(owed)]
        b.check("invariant: words are in chunks", (words <= g.chunk_words * chunks) & (chunks <= 2))
    b.invariants(
        [
            (1, schedule.room != 0b10),
            (1, chunks + accumulator.delivered + sum(schedule.room) == 2),
            (1, index <= Mux(queue.o.valid, queue.o.payload.label.last_beat, 0)),
            (~outlet.i.ready, outlet.o.valid),
            (1, owed == left - index + outlet.o.valid + ~outlet.i.ready),
        ]
    )


STREAMS_METHOD = split_induction(2)


def test_streams():
    prove(streams_bench(), STREAMS_METHOD)


def test_a_schedule_that_does_not_wait_for_room_fails():
    bug = Bug(PassSchedule, "busy & ~(filling & last_pass & ~room.any)", "busy")
    refute(streams_bench, bug, "has_room", STREAMS_METHOD)


def handshakes(block):
    """Those that the block is given, and those that it gives."""
    ports = [(port, is_output) for _, port, is_output in stream_ports(block)]
    ports += [(port, False) for loader in block.loaders for port in (loader.job, loader.i)]
    given = [port.ready if is_output else port.valid for port, is_output in ports]
    return given, [port.valid if is_output else port.ready for port, is_output in ports]


def blind_bench(make=small):
    """The copies share handshakes, jobs and `first`, and nothing of their factors."""
    b, blocks = Bench(), (make(), make())
    for index, block in enumerate(blocks):
        add(b, block, name=f"copy{index}", hollow=[Ram, RotationLanes])

    def public(block):
        bases = [loader.job.payload for loader in block.loaders]
        jobs = [Value.cast(block.job.payload), *bases]
        return Cat(block.select, block.position.payload.first, *jobs, *handshakes(block)[0])

    one, other = blocks
    b.relies_on("both copies get the same handshakes, jobs and counts of positions")
    b.m.d.comb += public(other).eq(public(one))
    mine, theirs = (Cat(block.idle, *handshakes(block)[1]) for block in blocks)
    b.check("the handshakes are equal", mine == theirs)
    b.cover("the products differ", one.o.valid & (one.o.payload != other.o.payload))
    return b


@pytest.mark.parametrize("make", SIZES)
def test_timing_is_blind(make):
    prove(blind_bench(make))


def test_a_table_that_skips_position_zero_fails():
    bug = Bug(PositionTable, "m.If(i.valid)", "m.If(i.valid & (i.payload.value != 0))")
    refute(blind_bench, bug, "are_equal")
