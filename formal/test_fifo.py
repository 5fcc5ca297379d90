"""The queue that many blocks end in."""

import pytest

from formal.bench import Bench
from formal.memories import queued
from formal.planted import Bug
from formal.runner import prove, refute, split_induction
from formal.streams import Order, check_streams, fires
from meds_hw.gateware.storage.fifo import Fifo


def check_fifo(b, name, fifo):
    dut, m, i, o = b.add(fifo, name=name), b.m, fifo.i, fifo.o
    m.d.comb += fifo.scrub.active.eq(0)
    check_streams(b, fifo, prefix=f"{name} ")
    depth = len(dut.level)
    order = Order(b, name, fires(i), i.payload, fires(o), o.payload, capacity=depth + 1)
    b.check(f"{name} empty is true", fifo.empty == (order.inside == 0))
    b.check_within(f"{name} leaves nothing inside", (order.inside != 0) & ~o.valid, 1)
    b.cover(f"{name} is full", order.inside == depth + 1)

    places = queued(b, dut)
    for place, (_, payload) in enumerate(places):
        with m.If(order.following & (order.ahead + ~o.valid == place)):
            b.check("invariant: item", payload == order.expected)
    b.check("invariant: count", order.inside == sum(used for used, _ in places))
    b.check("invariant: ahead", ~order.following | (order.ahead < order.inside))


def fifo_bench(width=4):
    b = Bench()
    for depth in (2, 4, 8, 16):
        check_fifo(b, f"fifo{depth}", Fifo(width, depth))
    return b


@pytest.mark.parametrize("width", [4, pytest.param(65, marks=pytest.mark.slow)])
def test_fifo(width):
    prove(fifo_bench(width), split_induction(2))


def test_a_fifo_that_overwrites_its_output_fails():
    bug = Bug(Fifo, "pop = level[0] & (~self.o.valid | self.o.ready)", "pop = level[0]")
    refute(fifo_bench, bug, "stable|order", split_induction(2))
