"""The coders keep the stream rules, lose nothing in their queues, and are blind to their data."""

from dataclasses import replace
from functools import partial

import pytest
from amaranth import Cat

from formal.bench import Bench
from formal.planted import Bug
from formal.runner import pdr, prove, refute
from formal.streams import check_streams, fires, stream_rules
from meds_hw.gateware.codes.concatenated import (
    ConcatenatedCode,
    ConcatenatedDecoder,
    ConcatenatedEncoder,
)
from meds_hw.gateware.codes.reed_muller import ReedMullerDecoder, ReedMullerEncoder
from meds_hw.gateware.codes.reed_muller.peak import Peak
from meds_hw.gateware.codes.reed_muller.transform import Hadamard
from meds_hw.gateware.codes.reed_solomon import ReedSolomonCode, ReedSolomonDecoder
from meds_hw.gateware.codes.reed_solomon.cells import Cells
from meds_hw.gateware.field.binary import BinaryInverter, BinaryMultiplier, GaloisField

SMALL = ConcatenatedCode(k=8, t=1, copies=1, modulus=0x11B, generator=3, index_mask=7)
CODES = [SMALL, replace(SMALL, k=16, t=2, copies=3)]
ARITHMETIC = [Hadamard, Peak, Cells, BinaryInverter, BinaryMultiplier]
"""These parts have no handshake. Left free, they give each copy any data in any cycle."""


def twins_bench(kind):
    """Two copies get the same handshakes, and different data."""
    b = Bench()
    select = b.constant(range(len(CODES)), "select")
    b.relies_on("`select` is steady")
    b.relies_on("both copies get the same `valid` and `ready`")
    one, other = (b.add(kind(CODES), name=name, hollow=ARITHMETIC) for name in ("one", "other"))
    for dut in (one, other):
        b.m.d.comb += [dut.select.eq(select), dut.scrub.active.eq(0)]
    b.m.d.comb += [other.i.valid.eq(one.i.valid), other.o.ready.eq(one.o.ready)]
    b.assume("no word comes in the first cycle", b.past(1) | ~one.i.valid)

    check_streams(b, one.block)
    for name in ("inner", "outer"):
        stream_rules(b, name, getattr(one, name).o)
    handshakes = [Cat(dut.i.ready, dut.o.valid) for dut in (one, other)]
    b.check("equal handshakes", handshakes[0] == handshakes[1])
    b.cover("the results differ", fires(one.o) & (one.o.payload != other.o.payload))
    b.hint((select == 0) & (one.i.valid == b.past(1)) & (one.o.ready == b.past(one.o.valid)))
    return b


@pytest.mark.parametrize("kind", [ConcatenatedEncoder, ConcatenatedDecoder])
def test_streams_and_timing(kind):
    prove(twins_bench(kind), pdr())


@pytest.mark.slow
def test_an_encoder_that_moves_on_while_stalled_fails():
    bug = Bug(ReedMullerEncoder, "with m.Elif(o.ready):", "with m.Else():")
    refute(partial(twins_bench, ConcatenatedEncoder), bug, "o_payload_is_stable")


def test_a_decoder_with_a_shortcut_for_no_errors_fails():
    shortcut = 'then("locate", lambda code: code.k)'
    bug = Bug(ReedSolomonDecoder, shortcut, f"with m.If(cells.odd == 0): {shortcut}")
    refute(partial(twins_bench, ConcatenatedDecoder), bug, "equal_handshakes")


QUEUED = {
    "Reed-Solomon": lambda: ReedSolomonDecoder(
        [ReedSolomonCode(GaloisField(0b1011), 2, k, t) for k, t in [(4, 1), (1, 2)]]
    ),
    "16 points": lambda: ReedMullerDecoder([code.inner for code in CODES], 16),
    "8 points": lambda: ReedMullerDecoder([code.inner for code in CODES], 8),
}


def queue_bench(name):
    """A decoder's pipeline cannot stall, so its queue must never be full when a result comes."""
    b = Bench()
    dut = b.add(QUEUED[name](), hollow=ARITHMETIC)
    b.relies_on("`select` is steady")
    b.m.d.comb += dut.select.eq(b.constant(1, "select"))
    b.check("the queue has room", ~dut.outbox.i.valid | dut.outbox.i.ready)
    b.cover("results pile up", dut.outbox.level[2])
    b.hint(dut.i.valid & ~dut.o.ready & (dut.select == 0))
    return b


@pytest.mark.slow
@pytest.mark.parametrize("name", QUEUED)
def test_no_result_is_dropped(name):
    prove(queue_bench(name), pdr())


@pytest.mark.slow
def test_a_decoder_that_ignores_its_queue_fails():
    bug = Bug(ReedMullerDecoder, "outbox.room & ", "")
    refute(partial(queue_bench, "16 points"), bug, "queue_has_room")
