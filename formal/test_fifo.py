"""The queue that many blocks end in. Also the shortest example of a proof."""

from formal.bench import Bench
from formal.planted import planted
from formal.runner import prove, refute
from formal.streams import check_order, check_streams, fires
from meds_hw.gateware.fifo import Fifo


def fifo_bench(depth=4):
    b, fifo = Bench(), Fifo(2, depth)
    b.add(fifo)
    b.m.d.comb += fifo.scrub.active.eq(0)
    check_streams(b, fifo)
    i, o = fifo.i, fifo.o
    held = check_order(b, "queue", fires(i), i.payload, fires(o), o.payload, capacity=depth + 1)
    b.check("empty is true", fifo.empty == (held == 0))
    b.check_within("nothing is left inside", (held != 0) & ~o.valid, 1)
    b.cover("full", held == depth + 1)
    return b


def test_fifo():
    prove(fifo_bench())


def test_a_fifo_that_overwrites_its_output_fails():
    with planted(Fifo, "pop = level[0] & (~self.o.valid | self.o.ready)", "pop = level[0]"):
        refute(fifo_bench(), "stable|order|empty")
