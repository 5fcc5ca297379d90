"""The memory that several readers and writers share. Each `Ram` is replaced by its contract."""

import pytest
from amaranth import Cat, Mux, Signal

from formal.bench import Bench
from formal.memories import watch
from formal.planted import Bug
from formal.runner import prove, refute, split_induction
from formal.streams import fires, stream_rules
from meds_hw.gateware.select import select
from meds_hw.gateware.storage.heap import BANK_DEPTH, Heap
from meds_hw.gateware.storage.ram import Ram

SLOTS, SLOT_WORDS, WAYS = 520, 4, 2
"""Just enough for a second tier of banks."""

LATENCY = 6
"""From a reader's turn to its queue."""

METHOD = split_induction(LATENCY + 2)


def writer_contract(b, writer, *, assumed):
    """What a writer's client knows of its handshakes. Gives whether a job is running."""
    require, running = (
        b.assume if assumed else b.check,
        b.latest(writer.job.valid, writer.job.ready),
    )
    require("a heap takes words only for a job", ~writer.i.ready | running)
    require("a heap's writer is idle just when it has no job", writer.idle == ~running)
    return running


class Progress:
    """The `address` that a port's latest `job` has reached, and whether it is the `final` one."""

    def __init__(self, b, port, cursor, last_word, step):
        asked, m = port.job.payload, b.m
        fits = (asked.count != 0) & (asked.slot + asked.count <= SLOTS)
        b.assume("a job has a slot at least, and lies within the heap", fits)
        self.job = job = b.latest(asked, fires(port.job))
        slot, word, running = Signal.like(job.slot), Signal.like(last_word), Signal()
        left = job.slot + job.count - slot
        self.address, self.final = Cat(word, slot), (left == 1) & (word == last_word)
        with m.If(fires(port.job)):
            m.d.sync += [running.eq(1), slot.eq(asked.slot), word.eq(0)]
        with m.Elif(step):
            m.d.sync += [running.eq(~self.final), slot.eq(slot + (word == last_word))]
            m.d.sync += word.eq(Mux(word == last_word, 0, word + 1))

        b.check("no word too many", ~step | running)
        b.check("no word too few", port.job.ready == ~running | step & self.final)
        b.check("idle means that no job runs", port.idle == ~running)
        b.cover("a job follows at once", fires(port.job) & running & (job.count == 2))
        extras = [name for name, _ in job.shape() if name not in ("slot", "count")]
        b.invariants(
            [
                (running, (cursor.address == self.address) & (cursor.job.count == left)),
                (running, cursor.at_last_word == (word == last_word)),
                (running, cursor.at_last_slot == (left == 1)),
                (running, (word <= last_word) & (left > 0) & (job.slot + job.count <= SLOTS)),
                *((running, cursor.job[name] == job[name]) for name in extras),
            ]
        )


def check_writers(b, dut, last_word, address):
    """Gives the word that was last written to `address`, and whether one is in this cycle."""
    content, hits = Signal.like(dut.writers[0].i.payload, name="content"), []
    for writer, cursor in zip(dut.writers, dut.write_cursors, strict=True):
        stream_rules(b, "a writer's words", writer.i, assumed=True)
        writer_contract(b, writer, assumed=False)
        at = Progress(b, writer, cursor, last_word, fires(writer.i))
        hits.append(fires(writer.i) & (at.address == address))
        with b.m.If(hits[-1]):
            b.m.d.sync += content.eq(writer.i.payload)
        b.check("each job is reported once", writer.written == b.past(fires(writer.i) & at.final))
        b.check("with its note", ~writer.written | (writer.note == b.past(at.job.note)))
    b.check("one writer has the turn", sum(dut.write_turn) == 1)
    return content, Cat(hits).any()


def heap_bench():
    b = Bench()
    heap = Heap(2, SLOTS, readers=2, writers=2, slot_words=SLOT_WORDS, ways=WAYS, note=1)
    dut = b.add(heap, hollow=[Ram])
    last_word = b.constant(range(SLOT_WORDS), "last_word")
    b.m.d.comb += [heap.scrub.active.eq(0), heap.last_word.eq(last_word)]

    address = b.constant((SLOTS * SLOT_WORDS - 1).bit_length(), "address")
    b.assume("the word that is followed lies within the heap", address < SLOTS * SLOT_WORDS)
    content, changes = check_writers(b, dut, last_word, address)
    way, row, tier = address % WAYS, address // WAYS % BANK_DEPTH, address // WAYS // BANK_DEPTH
    held = [select(way, [watch(b, bank.block, row) for bank in banks]) for banks in dut.tiers]
    b.invariants([(1, select(tier, held) == b.past(content))])

    readers = zip(heap.readers, dut.read_cursors, dut.read_turn, dut.queues, strict=True)
    for reader, cursor, turn, queue in readers:
        stream_rules(b, "a reader's words", reader.o)
        at, word = Progress(b, reader, cursor, last_word, turn), queue.i.payload
        b.check("each word is queued once", queue.i.valid == b.past(turn, LATENCY))
        b.check("the queue has room", ~queue.i.valid | queue.i.ready)
        with b.m.If(queue.i.valid):
            b.check("only the end is last", word.last == b.past(at.final & at.job.ends, LATENCY))
        with b.m.If(b.past(turn & (at.address == address) & ~changes, LATENCY)):
            b.check("it is the word last written", word.data == b.past(content, LATENCY))
            b.cover("a word is read back from the second tier", word.data.all() & (tier == 1))
        b.invariants([(1, queue.level & (queue.level + 1) == 0)])
    return b


def test_heap():
    prove(heap_bench(), METHOD)


FAULTS = {
    "a way is chosen early": ("delayed(m, way, 3)", "delayed(m, way, 2)", "last_written"),
    "a word goes to every tier": ("writes & (tier == number)", "writes", "last_written"),
    "it reads a word too far ahead": ("lag=1 + _READ", "lag=_READ", "has_room"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_heap_fails(fault):
    old, new, claim = FAULTS[fault]
    refute(heap_bench, Bug(Heap, old, new), claim, METHOD)
