"""The memory, whose contract other proofs rely on, and the block that reads it as a stream."""

from amaranth import Signal

from formal.bench import Bench
from formal.meds.instances import CONFIG
from formal.memories import check_queued_reads, ram_contract
from formal.planted import planted
from formal.runner import prove, refute
from formal.streams import check_streams, fires, stream_rules
from meds_hw.gateware.meds.mover import SeedMover
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.store import Store


def test_ram():
    b = Bench()
    for name, depth, block in [("lut", 8, False), ("block", 8, True)]:
        ram = Ram(2, depth, block=block, spare=block)
        b.add(ram, name=name)
        _, reads = ram_contract(b, ram, b.constant(range(depth)))
        for port, due, word in reads:
            b.check(f"{name} gives what was written", ~due | (port.data == word))
            b.cover(f"{name} is read", due & (word == 3))
    prove(b)


def store_contract(b, store, *, assumed):
    """All that a store's owner knows of its handshakes."""
    require = b.assume if assumed else b.check
    stream_rules(b, "stored words", store.o, assumed=assumed)
    require("a store is ready at first", b.past(1) | store.job.ready)
    require(
        "a job makes it busy",
        ~b.past(store.job.ready) | (store.job.ready != b.past(store.job.valid)),
    )
    require("a ready store gives nothing", ~(store.job.ready & store.o.valid))


def store_bench():
    b, store = Bench(), SeedMover(CONFIG)._store
    dut, m = b.add(store, hollow=[Ram]), b.m
    ram, job, fetch = dut.part("ram").block, store.job.payload, dut["fetch"]
    m.d.comb += store.scrub.active.eq(0)
    b.assume("a job is not empty", job.count != 0)
    check_streams(b, store)
    store_contract(b, store, assumed=False)

    address, left = Signal.like(job.address), Signal.like(job.count)
    with m.If(fires(store.job)):
        m.d.sync += [address.eq(job.address), left.eq(job.count)]
    with m.Elif(fetch):
        m.d.sync += [address.eq(address + 1), left.eq(left - 1)]
    b.check("reads the job's words in order", ~fetch | (ram.read.addr == address) & (left != 0))
    fifo = dut.part("fifo").block
    under_way = check_queued_reads(b, fetch, ram, fifo)
    b.check("the queue is the output", fires(fifo.o) == fires(store.o))
    b.check("ready only when all are delivered", ~store.job.ready | (left == 0) & ~under_way)
    b.check_within("delivers or ends", ~store.job.ready & ~store.o.valid, 6)
    return b


def test_store():
    prove(store_bench())


def test_a_store_that_reads_without_room_fails():
    with planted(Store, "reading & fifo.room", "reading & fifo.i.ready"):
        refute(store_bench(), "has_room")
