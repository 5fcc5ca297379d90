"""The memory, whose contract other proofs rely on, and the block that reads it as a stream."""

import pytest
from amaranth import Mux, Signal

from formal.bench import Bench
from formal.memories import check_queued_reads, ram_contract
from formal.planted import Bug
from formal.runner import prove, refute
from formal.streams import check_streams, fires, stream_rules
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import Lifetime, erases
from meds_hw.gateware.storage.store import Store


def ram_bench():
    b = Bench()
    rams = {
        "lut": Ram(2, 8, block=False),
        "block": Ram(2, 8, block=True, spare=True, lifetime=Lifetime.KEY),
        "two banks": Ram(2, 8, block=True, bank_depth=4, lifetime=Lifetime.PRECOMPUTATION),
        "three banks": Ram(2, 11, block=True, spare=True, bank_depth=4),
        "a short last bank": Ram(2, 6, block=True, bank_depth=4),
    }
    for index, (name, ram) in enumerate(rams.items()):
        b.add(ram, name=f"ram{index}")
        address = b.constant(range(ram.depth), "address")
        b.assume("a write is within the memory", ~ram.write.en | (ram.write.addr < ram.depth))
        _, reads = ram_contract(b, ram, address)
        for port, due, word in reads:
            b.check(f"{name} gives what was written", ~due | (port.data == word))
            b.cover(f"{name} is read", due & (word == 3) & (address == ram.depth - 1))
    return b


def test_ram():
    prove(ram_bench())


@pytest.mark.parametrize(
    "bug",
    [
        Bug(Ram, "Cat(reader.addr[bank_bits:]), 3)", "Cat(reader.addr[bank_bits:]), 2)"),
        Bug(Ram, "staged(erasing | selected)", "staged(erasing & (index == 0) | selected)"),
    ],
    ids=["the bank is chosen early", "only one bank is scrubbed"],
)
def test_a_faulty_ram_fails(bug):
    refute(ram_bench, bug, "banks_gives_what_was_written")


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
    b, store = Bench(), Store(64, 1000, 500)
    dut, m = b.add(store, hollow=[Ram]), b.m
    ram, job, fetch = dut.ram, store.job.payload, dut.fetch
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
    fifo = dut.fifo
    under_way = check_queued_reads(b, fetch, ram, fifo)
    b.check("the queue is the output", fires(fifo.o) == fires(store.o))
    b.check("ready only when all are delivered", ~store.job.ready | (left == 0) & ~under_way)
    b.check_within("delivers or ends", ~store.job.ready & ~store.o.valid, 6)
    return b


def test_store():
    prove(store_bench())


def test_a_store_that_reads_without_room_fails():
    refute(store_bench, Bug(Store, "reading & fifo.room", "reading & fifo.i.ready"), "has_room")


def lasting_bench():
    """A scrub reaches the memory a cycle later, at every address but those that it spares."""
    spans = {Lifetime.KEY: range(8), Lifetime.PRECOMPUTATION: range(8, 16)}
    b, store = Bench(), Store(64, 1000, 500, spans)
    inner, scrub = b.add(store, hollow=[Ram]).ram.scrub, store.scrub
    address, due = scrub.address[: len(store.write.addr)], scrub.active
    for lifetime, span in spans.items():
        due = Mux(address.matches(*span), scrub.active & lifetime.ends(scrub), due)
    b.check("erases what has ended, and no more", inner.active == b.past(due))
    b.check("at the scrub's address", inner.address == b.past(address))
    b.cover("a word is spared", b.past(scrub.active) & ~inner.active)
    return b


def test_lasting_words():
    prove(lasting_bench())


def test_a_store_that_spares_a_word_too_many_fails():
    bug = Bug(erases, "address >= span.stop", "address > span.stop")
    refute(lasting_bench, bug, "has_ended")
