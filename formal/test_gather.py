"""The block that makes one byte string of several."""

import pytest
from amaranth import Cat, Mux, Signal

from formal.bench import Bench
from formal.planted import Bug
from formal.runner import bit_induction, prove, refute
from formal.sequences import check_sequence
from formal.streams import check_streams, fires, stays_ready
from meds_hw.gateware.codec.gather import Gatherer

METHOD = bit_induction(1)


def gatherer_bench():
    b, gatherer = Bench(), Gatherer("abc", 9)
    dut, job, o = b.add(gatherer), gatherer.job, gatherer.o
    sources = list(gatherer.sources.values())
    check_streams(b, gatherer)
    stays_ready(b, "a gatherer", job)

    # `owed` has a bit for each source whose string is not complete yet.
    owed, ends = Signal(len(sources)), b.latest(job.payload.ends, fires(job))
    completed = Cat(fires(source) & source.payload.last for source in sources)
    b.m.d.sync += owed.eq(Mux(fires(job), job.payload.sources, owed & ~completed))
    first, others = owed & -owed, owed & (owed - 1)
    b.check("it is ready for a job just when it owes nothing", job.ready == (owed == 0))

    entering = []
    for k, source in enumerate(sources):
        piece = source.payload
        b.check("only the first source that is owed is read", ~source.ready | first[k])
        b.check("it waits only for its output", ~first[k] | source.ready | o.valid)
        is_final = piece.last & ends & (others == 0)
        entering.append((fires(source), Cat(piece.data, piece.size, is_final)))

    buffer = dut.buffer
    held = [(o.valid, o.payload.as_value()), (~buffer.i.ready, buffer.spare)]
    check_sequence(b, "pieces", entering, held, [(fires(o), o.payload.as_value())])
    b.cover("a source is skipped", fires(sources[2]) & b.past(fires(sources[0])))

    b.invariants(
        [
            (1, (dut.current == first) & (dut.later == others) & (dut.ends == ends)),
            (~buffer.i.ready, o.valid),
        ]
    )
    return b


def test_gatherer():
    prove(gatherer_bench(), METHOD)


FAULTS = {
    "every string ends the whole": (" & ~later.any()", "", "order_and_data"),
    "it goes on in a stall": ("at_end & buffer.i.ready", "at_end", "first_source"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_gatherer_fails(fault):
    old, new, claim = FAULTS[fault]
    refute(gatherer_bench, Bug(Gatherer, old, new), claim, METHOD)
