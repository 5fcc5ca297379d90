"""The matrix stores and their writer, as the engine builds them."""

from amaranth import Cat, Module, Mux, Signal

from formal.bench import Bench
from formal.meds.instances import CONFIG
from formal.planted import planted
from formal.runner import bit_induction, prove, refute
from formal.streams import check_streams, fires, stays_ready
from formal.test_store import store_contract
from meds_hw.gateware.meds.datapath import Datapath
from meds_hw.gateware.meds.matrices import MatrixSlots, MatrixWriter
from meds_hw.gateware.storage.store import Store

SHELF = MatrixSlots(CONFIG)


def address_of(slot, offset):
    return slot * SHELF.pairs + offset


def check_store(b, name, block):
    dut, m = b.add(block, name=name, hollow=[Store]), b.m
    store, job = dut.part("store").block, block.job.payload
    tasks = {key: getattr(block.tasks, key) for key in block.tasks.signature.members}
    sinks = [getattr(block.sinks, key) for key in block.names]
    check_streams(b, block, prefix=f"{name} ")
    store_contract(b, store, assumed=True)
    uses_jobs = b.constant(1)
    b.assume(
        "jobs or tasks",
        Mux(uses_jobs, ~Cat(t.valid for t in tasks.values()).any(), ~block.job.valid),
    )
    b.assume("the job is in range", (job.sink < len(sinks)) & (job.slot < SHELF.slots))
    for task in tasks.values():
        b.assume("the task is in range", task.payload.slot < SHELF.slots)

    last_job, asked = b.latest(job, fires(block.job)), store.job.payload
    sink = b.latest(dut["job"].sink, store.job.valid)
    owed = b.since(fires(block.job), store.job.valid)
    delivering = b.since(store.job.valid, store.job.ready & ~store.job.valid)
    b.check(f"{name} starts only an idle store", ~store.job.valid | store.job.ready & ~delivering)
    b.check(f"{name} is ready only when all is delivered", ~block.job.ready | ~owed & ~delivering)
    with m.If(uses_jobs):
        stays_ready(b, f"{name} job", block.job)
        b.check(f"{name} reads once per job", store.job.valid == owed)
        address = address_of(last_job.slot, last_job.offset)[: len(asked.address)]
        wanted = (asked.address == address) & (asked.count == last_job.count)
        b.check(f"{name} reads the job's span", ~owed | wanted & (dut["job"].sink == last_job.sink))
    for key, task in tasks.items():
        index, span = block.names.index(key), task.payload
        wanted = (asked.address == address_of(span.slot, 0)) & (asked.count == span.count)
        with m.If(~uses_jobs & store.job.valid & (dut["job"].sink == index)):
            b.check(f"{name} reads the span of {key}", task.valid & wanted)
        served = ~uses_jobs & delivering & (sink == index)
        b.check(f"{name} takes {key} when it is delivered", task.ready == served & store.job.ready)
        b.invariants([(served, task.valid)])
    for index, port in enumerate(sinks):
        b.check(
            f"{name} gives pairs to their sink alone",
            fires(port) == fires(store.o) & (sink == index),
        )
        b.check(f"{name} gives them unchanged", port.payload == store.o.payload)

    b.invariants(
        [
            (1, (dut.ongoing("deliver") == delivering) & dut.ongoing(*dut.states())),
            (1, block.serving == Mux(delivering, 1 << sink, 0)),
            (~dut.ongoing("idle"), (dut["tasked"] != uses_jobs) & (dut["job"].sink < len(sinks))),
            (~delivering, store.job.ready),
            (owed, uses_jobs & dut.ongoing("start")),
            (delivering, sink == dut["job"].sink),
        ]
    )


def check_writer(b, writer):
    dut, m, given = b.add(writer, name="writer"), b.m, writer.job.payload
    check_streams(b, writer, prefix="writer ")
    stays_ready(b, "writer job", writer.job)
    sources = [getattr(writer.sources, key) for key in writer.names]
    b.assume(
        "the job is in range",
        (given.source < len(sources)) & (given.slot < SHELF.slots) & (given.count != 0),
    )

    job, takes = b.latest(given, fires(writer.job)), Cat(map(fires, sources)).any()
    left, address = Signal.like(given.count), Signal.like(writer.left.addr)
    m.d.sync += [left.eq(left - takes), address.eq(address + b.past(takes))]
    with m.If(fires(writer.job)):
        m.d.sync += [left.eq(given.count), address.eq(address_of(given.slot, given.offset))]
    for index, source in enumerate(sources):
        b.check("takes only the job's pairs", ~source.ready | (job.source == index) & (left != 0))
        b.check(
            "writes them unchanged",
            ~b.past(fires(source)) | (writer.latest.as_value() == b.past(source.payload)),
        )
    for port, chosen in ((writer.left, job.left), (writer.right, job.right)):
        b.check("writes each once", port.en == b.past(takes) & chosen)
        b.check("and in order", ~port.en | (port.addr == address) & (port.data == writer.latest))
    b.check("ready only when they are written", ~writer.job.ready | (left == 0) & ~b.past(takes))

    inner, starting = dut["job"], b.past(fires(writer.job))
    b.invariants(
        [
            (
                ~writer.job.ready,
                (inner.count == left) & (inner.left == job.left) & (inner.right == job.right),
            ),
            (~writer.job.ready & ~starting, dut["address"] == address),
        ]
    )


def matrices_bench():
    b, path = Bench(), Datapath(Module(), CONFIG, Signal(3))
    check_store(b, "left", path.left)
    check_store(b, "right", path.right)
    check_writer(b, path.writer)
    return b


def test_matrix_stores():
    prove(matrices_bench(), bit_induction(4))


def test_a_writer_that_takes_a_pair_too_many_fails():
    with planted(MatrixWriter, "job.count == 1", "job.count == 0"):
        refute(matrices_bench(), "only_the_job_s_pairs")
