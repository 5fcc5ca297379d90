"""The matrix stores and their writer, as the engine builds them."""

from amaranth import Cat, Mux, Signal

from formal.bench import Bench
from formal.meds.contracts import store_job_contract
from formal.meds.instances import CONFIG, loose_blocks
from formal.planted import Bug
from formal.runner import bit_induction, prove, refute
from formal.streams import check_streams, fires, stays_ready
from formal.test_store import store_contract
from meds_hw.gateware.meds.matrices import MatrixSlots, MatrixStore, MatrixWriter
from meds_hw.gateware.storage.store import Store

SLOTS = MatrixSlots(CONFIG)
METHOD = bit_induction(4)


def address_of(slot, offset):
    return slot * SLOTS.pairs + offset


def check_store(b, name, block):
    """Under any mix of jobs and tasks, each reads its span once, to its sink alone."""
    dut = b.add(block, name=name, hollow=[Store])
    store, job, asked = dut.store, block.job.payload, dut.store.job.payload
    tasks = {
        block.names.index(key): getattr(block.tasks, key) for key in block.tasks.signature.members
    }
    check_streams(b, block, prefix=f"{name} ")
    store_contract(b, store, assumed=True)
    store_job_contract(b, name, block, assumed=False)
    b.assume(
        "a read names a sink and a slot", (job.sink < len(block.names)) & (job.slot < SLOTS.count)
    )
    for task in tasks.values():
        b.assume("a task names a slot", task.payload.slot < SLOTS.count)

    starts, starting_sink = store.job.valid, dut.current.sink
    owed, last_job = b.past(fires(block.job)), b.latest(job, fires(block.job))
    delivering = b.since(starts, store.job.ready & ~starts)
    sink, for_task = b.latest(starting_sink, starts), b.latest(~owed, starts)

    def reads(span, offset):
        address = address_of(span.slot, offset)[: len(asked.address)]
        return (asked.address == address) & (asked.count == span.count)

    b.check(f"{name} starts only an idle store", ~starts | store.job.ready & ~delivering)
    b.check(f"{name} is ready only when all is delivered", ~block.job.ready | ~starts & ~delivering)
    b.check(
        f"{name} lets a job in after each reading", ~(starts & b.since(starts, block.job.ready))
    )
    with b.m.If(owed):
        b.check(f"{name} reads for each job", starts)
        own = reads(last_job, last_job.offset) & (starting_sink == last_job.sink)
        b.check(f"{name} reads the job's span", own)
    with b.m.Elif(starts):
        b.check(f"{name} otherwise reads for a task", starting_sink.matches(*tasks))
    for index, task in tasks.items():
        key, served = block.names[index], for_task & delivering & (sink == index)
        with b.m.If(starts & ~owed & (starting_sink == index)):
            b.check(f"{name} reads the span of {key}", task.valid & reads(task.payload, 0))
        b.check(f"{name} takes {key} when it is delivered", task.ready == served & store.job.ready)
        b.invariants([(served, task.valid)])
    for index, key in enumerate(block.names):
        port, chosen = getattr(block.sinks, key), fires(store.o) & (sink == index)
        b.check(f"{name} gives pairs to their sink alone", fires(port) == chosen)
        b.check(f"{name} gives them unchanged", port.payload == store.o.payload)

    clashed = b.since(block.job.valid & dut.fsm.ongoing("idle") & dut.due.any())
    b.cover(f"{name} takes a job that met a task", clashed & fires(block.job))
    b.invariants(
        [
            (1, (dut.fsm.ongoing("deliver") == delivering) & dut.fsm.legal),
            (1, block.serving == Mux(delivering, 1 << sink, 0)),
            (~delivering, store.job.ready),
            (delivering, (sink == starting_sink) & (sink < len(block.names))),
            (delivering, dut.tasked == for_task),
        ]
    )


def check_writer(b, writer):
    dut, m, given = b.add(writer, name="writer"), b.m, writer.job.payload
    check_streams(b, writer, prefix="writer ")
    stays_ready(b, "writer job", writer.job)
    sources = [getattr(writer.sources, key) for key in writer.names]
    b.assume(
        "a write names a source, a slot and pairs",
        (given.source < len(sources)) & (given.slot < SLOTS.count) & (given.count != 0),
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

    inner, starting = dut.current, b.past(fires(writer.job))
    b.invariants(
        [
            (
                ~writer.job.ready,
                (inner.count == left) & (inner.left == job.left) & (inner.right == job.right),
            ),
            (~writer.job.ready & ~starting, dut.address == address),
        ]
    )


def matrices_bench():
    b, path = Bench(), loose_blocks()
    check_store(b, "left", path.left)
    check_store(b, "right", path.right)
    check_writer(b, path.writer)
    return b


def test_matrix_stores():
    prove(matrices_bench(), METHOD)


def test_a_writer_that_takes_a_pair_too_many_fails():
    bug = Bug(MatrixWriter, "job.count == 1", "job.count == 0")
    refute(matrices_bench, bug, "only_the_job_s_pairs", METHOD)


def test_a_store_that_is_ready_for_a_job_as_it_takes_a_task_fails():
    bug = Bug(MatrixStore, "ready.eq(~due.any())", "ready.eq(1)")
    refute(matrices_bench, bug, "the_job_s_span", METHOD)
