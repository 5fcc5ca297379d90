"""The blocks that move words keep the stream rules, and are done when they say so."""

import pytest
from amaranth import Cat, Mux, Signal

from formal.bench import Bench
from formal.mayo.instances import TINY_SHAPE
from formal.planted import Bug
from formal.runner import bit_induction, pdr, prove, refute
from formal.streams import check_streams, fires, stays_ready, stream_rules
from meds_hw.gateware.keccak.sponge import Sponge
from meds_hw.gateware.mayo.hasher import MessageHasher
from meds_hw.gateware.mayo.intake import Intake
from meds_hw.gateware.mayo.packer import VectorPacker
from meds_hw.gateware.shell.engine import message_bytes
from meds_hw.protocol import WORD_BYTES

METHOD = bit_induction(3)


def intake_bench():
    b = Bench()
    dut = b.add(Intake(TINY_SHAPE))
    check_streams(b, dut.block)
    stays_ready(b, "job", dut.job)
    moves = Cat(dut.i.ready, dut.o.valid, dut.store.en, dut.table.en)
    b.check("nothing moves between jobs", ~dut.job.ready | (moves == 0))
    b.check("it holds the last word taken", dut.held == b.latest(dut.i.payload, fires(dut.i)))
    b.cover("a word is stored", dut.store.en)
    b.cover("a row of O is written", dut.table.en)
    return b


def test_intake():
    prove(intake_bench(), pdr(2))


def test_an_intake_that_holds_a_word_that_was_not_offered_fails():
    bug = Bug(Intake, "m.If(self.i.valid & self.i.ready)", "m.If(self.i.ready)")
    refute(intake_bench, bug, "holds_the_last_word", pdr(2))


WIDE_BYTES = 2 * WORD_BYTES


def packer_bench():
    b = Bench()
    dut = b.add(VectorPacker(8 * WIDE_BYTES, 3))
    check_streams(b, dut.block)
    stays_ready(b, "job", dut.job)
    b.check("a word is taken only if it is there", ~dut.i.ready | dut.i.valid)
    return b


def test_packer():
    prove(packer_bench(), METHOD)


@pytest.mark.slow
def test_a_packer_that_does_not_wait_fails():
    bug = Bug(VectorPacker, "~self.o.valid | self.o.ready", "self.o.ready | has_piece")
    refute(packer_bench, bug, "o_valid_holds|o_payload_is_stable", METHOD)


def padding_bench():
    """The lowest bit of a byte marks it as beyond its record. The packer treats all bits alike."""
    b = Bench()
    dut = b.add(VectorPacker(8 * WIDE_BYTES, 3))
    i, job, length = dut.i, dut.job, b.constant(range(1, 2 * WIDE_BYTES + 1), "length")
    b.assume("all jobs have one length", job.payload.length == length)
    stream_rules(b, "i", i, assumed=True)
    is_second = Signal()
    with b.m.If(fires(i)):
        b.m.d.sync += is_second.eq(~is_second & (length > WIDE_BYTES))
    first = Mux(is_second, WIDE_BYTES, 0)
    beyond = Cat(first + index >= length for index in range(WIDE_BYTES))
    b.assume("just the bytes beyond a record are marked", ~i.valid | (i.payload[::8] == beyond))
    b.check("no byte beyond a record leaves", ~dut.o.valid | (dut.o.payload[::8] == 0))
    b.cover("a word leaves", dut.o.valid & (length == 3))
    return b


@pytest.mark.slow
def test_padding():
    prove(padding_bench())


@pytest.mark.slow
def test_a_packer_that_pads_with_what_it_finds_fails():
    bug = Bug(VectorPacker, "Mux(ending, 0, select(stripe, pieces))", "select(stripe, pieces)")
    refute(padding_bench, bug, "beyond_a_record")


def hasher_bench():
    b = Bench()
    dut = b.add(MessageHasher(), hollow=[Sponge])
    start, i, message, sponge = dut.start, dut.i, dut.message, dut.sponge
    tail = fires(message) & message.payload.last
    in_message = b.latest(start.valid & start.payload, start.valid | tail)
    b.assume("no word comes during a message", ~(i.valid & in_message))
    b.check("the message is read only up to its tail", ~message.ready | in_message)
    b.check("a start clears the sponge", start.ready & (sponge.clear == b.past(start.valid)))
    same = (dut.o.valid == sponge.o.valid) & (dut.o.payload == sponge.o.payload)
    b.check("the output is the sponge's", same & (dut.o.ready == sponge.o.ready))

    stream_rules(b, "the sponge's input", sponge.i)
    is_new = sponge.i.valid & ~b.past(sponge.i.valid & ~sponge.i.ready)
    b.check("each word is passed on once", is_new == b.past(fires(i) | fires(message)))
    word, beat = i.payload, sponge.i.payload
    for port, (data, size) in [
        (i, (word.data, Mux(word.short, 1, WORD_BYTES))),
        (message, message_bytes(message.payload)),
    ]:
        with b.m.If(b.past(fires(port))):
            kept = Cat(beat.data, beat.last) == b.past(Cat(data, port.payload.last))
            b.check("with its bytes and their number", kept & (beat.size == b.past(size)))
            b.cover("a string ends", beat.last & (beat.size == 1))
    b.invariants([(1, dut.in_message == in_message)])
    return b


def test_hasher():
    prove(hasher_bench(), METHOD)


@pytest.mark.slow
def test_a_hasher_that_reads_past_the_message_fails():
    bug = Bug(MessageHasher, "ready.eq(free & in_message)", "ready.eq(free)")
    refute(hasher_bench, bug, "only_up_to_its_tail", METHOD)
