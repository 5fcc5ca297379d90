"""The queue that many blocks end in."""

from amaranth import Mux

from formal.bench import Bench
from formal.planted import planted
from formal.runner import bit_induction, prove, refute
from formal.streams import Order, check_streams, fires
from meds_hw.gateware.fifo import Fifo


def check_fifo(b, name, fifo):
    dut, m, i, o = b.add(fifo, name=name), b.m, fifo.i, fifo.o
    m.d.comb += fifo.scrub.active.eq(0)
    check_streams(b, fifo, prefix=f"{name} ")
    depth = len(dut["level"])
    order = Order(b, name, fires(i), i.payload, fires(o), o.payload, capacity=depth + 1)
    b.check(f"{name} empty is true", fifo.empty == (order.inside == 0))
    b.check_within(f"{name} leaves nothing inside", (order.inside != 0) & ~o.valid, 1)
    b.cover(f"{name} is full", order.inside == depth + 1)

    stored = (order.inside - o.valid).as_unsigned()[: len(order.inside)]
    b.check("invariant: level", dut["level"] + 1 == 1 << stored)
    b.check("invariant: tail", (dut["head"] + stored)[: len(dut["tail"])] == dut["tail"])
    in_slot = dut.word("slots", (dut["head"] + order.ahead - o.valid).as_unsigned())
    followed = Mux(o.valid & (order.ahead == 0), o.payload, in_slot)
    with m.If(order.following):
        b.check("invariant: item", (order.ahead < order.inside) & (followed == order.expected))


def fifo_bench():
    b = Bench()
    for depth in (4, 8):
        check_fifo(b, f"fifo{depth}", Fifo(4, depth))
    return b


def test_fifo():
    prove(fifo_bench(), bit_induction(2))


def test_a_fifo_that_overwrites_its_output_fails():
    with planted(Fifo, "pop = level[0] & (~self.o.valid | self.o.ready)", "pop = level[0]"):
        refute(fifo_bench(), "stable|order|empty|level")
