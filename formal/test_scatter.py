"""`Scatter` gives exactly the bits that were set, and leaves zeros."""

import pytest
from amaranth import Mux, Signal

from formal.bench import Bench
from formal.memories import check_queued_reads, ram_contract
from formal.planted import Bug
from formal.runner import prove, refute, split_induction
from formal.streams import check_streams, fires, stays_ready
from meds_hw.gateware.poly.scatter import Scatter
from meds_hw.gateware.storage.ram import Ram


def old_word(b, ram, address):
    """`Ram`'s contract, but a word that is being written also reads as it was before.

    Gives what it holds at `address`, whether a read of that is due, and the word that is due.
    """
    held, [(port, _, word)] = ram_contract(b, ram, address)
    return held, b.past(port.addr == address, ram.latency), word


def test_a_word_that_is_being_written_reads_as_it_was():
    b, ram = Bench(), Ram(2, 8, block=True)
    b.add(ram)
    b.m.d.comb += ram.scrub.active.eq(0)
    held, due, word = old_word(b, ram, b.constant(range(ram.depth)))
    b.check("gives the old word", ~due | (ram.read.data == word))
    b.cover("it has changed since", due & (b.past(held, ram.latency - 1) != word))
    prove(b)


def add_scatter(b, max_bits):
    scatter = Scatter(max_bits)
    dut, position, job = b.add(scatter, hollow=[Ram]), scatter.position, scatter.job
    b.m.d.comb += scatter.scrub.active.eq(0)
    b.assume("a job has from one word to all", (job.payload != 0) & (job.payload <= scatter.words))
    with b.m.If(position.valid):
        b.assume("positions are two cycles apart or more", ~b.past(position.valid))
        b.assume("no position comes during a job", job.ready & ~job.valid)
    return dut


def jobs_bench():
    """As far as the queue, which has a proof of its own."""
    b = Bench()
    dut = add_scatter(b, 500)
    job, fetch = dut.job, dut.fetch
    check_streams(b, dut.block)
    stays_ready(b, "job", job)
    b.check("a position never waits", dut.position.ready)
    b.check("a job makes it busy", ~(b.past(fires(job)) & job.ready))

    address, count = Signal.like(job.payload), b.latest(job.payload, fires(job))
    b.m.d.sync += address.eq(Mux(fires(job), 0, address + fetch))
    in_order = (dut.ram.read.addr == address) & (address < count)
    b.check("reads the job's words in order", ~fetch | in_order)
    under_way = check_queued_reads(b, fetch, dut.ram, dut.fifo)
    b.check("the queue is the output", fires(dut.fifo.o) == fires(dut.o))
    b.check("ready only when all are delivered", ~job.ready | (address == count) & ~under_way)
    b.check_within("delivers or ends", ~job.ready & ~dut.o.valid, 7)
    return b


def test_jobs():
    prove(jobs_bench())


def bits_bench():
    """Follows one bit, which the solver picks."""
    b = Bench()
    dut, m = add_scatter(b, 1 << 16), b.m
    position, ram = dut.position, dut.ram
    bit = b.constant(len(position.payload), "bit")
    place, word = bit[:6], bit[6:]

    b.relies_on("a Ram gives the word last written before the cycle of the read")
    held, due, stored = old_word(b, ram, word)
    m.d.comb += ram.read.data.eq(Mux(due, stored, b.any(len(stored))))
    fetched = dut.fetch & (ram.read.addr == word)
    is_set = b.since(position.valid & (position.payload == bit), fetched)
    was_set = b.past(is_set, ram.latency)
    b.check("holds the bit, or zero after a job", held.bit_select(place, 1) == was_set)
    with m.If(b.past(fetched, ram.latency)):
        b.check("gives the bit as it was set", ram.read.data.bit_select(place, 1) == was_set)
        b.cover("a set bit", was_set)

    chosen = dut.newest.bit_select(place[:3], 1) & dut.newest[8:].bit_select(place[3:], 1)
    remembered = dut.setting & (ram.write.addr == word) & chosen
    b.invariants([(remembered, b.past(is_set, ram.latency - 1))])
    neighbour = position.valid & (position.payload[6:] == word) & (position.payload != bit)
    b.cover("two positions in a word", neighbour & is_set & ~b.past(is_set, 2))
    return b


def test_bits():
    prove(bits_bench(), split_induction(10))


@pytest.mark.parametrize(
    "bug",
    [
        Bug(Scatter, "Mux(same_word, mask(before), 0)", "0"),
        pytest.param(
            Bug(Scatter, "Mux(setting, word, 0)", "Mux(setting, word, ram.read.data)"),
            marks=pytest.mark.slow,
        ),
    ],
    ids=["a neighbour is lost", "a word is not zeroed"],
)
def test_a_faulty_scatter_fails(bug):
    refute(bits_bench, bug, "holds_the_bit", split_induction(10))
