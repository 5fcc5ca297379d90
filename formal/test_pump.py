"""The block that moves words between streams, and the contract on which its owners rely."""

from functools import reduce
from operator import xor

import pytest
from amaranth import Cat, Mux, Signal

from formal.bench import Bench
from formal.memories import buffered
from formal.planted import Bug
from formal.runner import bit_induction, prove, refute
from formal.sequences import check_sequence
from formal.streams import check_streams, fires, stays_ready
from meds_hw.gateware.codec.pump import Pump

METHOD = bit_induction(2)


def pump_contract(b, pump, *, assumed):
    """All that a pump's owner knows of its handshakes. Gives the latest job."""
    require, job = b.assume if assumed else b.check, b.latest(pump.job.payload, fires(pump.job))
    stays_ready(b, "a pump", pump.job, assumed=assumed)
    require("a pump is ready at first", b.past(1) | pump.job.ready)
    asks = Cat(source.ready for source in pump.sources.values())
    offers = Cat(sink.valid for sink in pump.sinks.values())
    chosen = Mux(pump.job.ready, 0, Cat(job.sources, job.sinks))
    require("a pump uses only the ports of a running job", Cat(asks, offers) & ~chosen == 0)
    return job


def check_sources(b, dut, job, moves, left):
    """Gives the word that is due at the sinks, if one moves in this cycle."""
    sources = list(zip(job.sources, dut.sources.values(), strict=True))
    b.check("no word too many", ~moves | (left != 0))
    b.check("no word too few", ~dut.job.ready | (left == 0))
    for chosen, source in sources:
        b.check("each chosen source gives one word", fires(source) == moves & chosen)
        b.check("a source is ready only while it is needed", ~source.ready | (left != 0))

    supplied = Cat(~chosen | source.valid for chosen, source in sources).all()
    offering = Cat(sink.valid for sink in dut.sinks.values()).any()
    waiting = ~dut.job.ready & (supplied | (left == 0)) & ~offering & ~moves
    b.check_within("it waits only for its ports", waiting, 3)

    word = reduce(xor, (Mux(chosen, source.payload, 0) for chosen, source in sources))
    final = Cat(Mux(job.trim, word & dut.mask, word), job.short, job.last)
    return Mux(left == 1, final, word)


def pump_bench():
    b, pump = Bench(), Pump("abc", "xy", 1000)
    dut, m = b.add(pump), b.m
    b.assume("a job is not empty", pump.job.payload.count != 0)
    check_streams(b, pump)
    job = pump_contract(b, pump, assumed=False)

    left, moves = Signal.like(job.count), fires(dut.buffer.i)
    m.d.sync += left.eq(Mux(fires(pump.job), pump.job.payload.count, left - moves))
    due = check_sources(b, dut, job, moves, left)

    (offered, first), (full, second) = buffered(b, dut.buffer)
    for chosen, served, (name, sink) in zip(job.sinks, dut.served, pump.sinks.items(), strict=True):
        held = [(chosen & offered & ~served, first), (chosen & full, second)]
        leaving = [(fires(sink), sink.payload.as_value())]
        owed = check_sequence(b, f"sink_{name}", [(moves & chosen, due)], held, leaving)
        b.check("ready only when all are delivered", ~pump.job.ready | (owed == 0))
    b.cover("one sink is ahead of the other", (job.sinks == 0b11) & (dut.served == 1) & full)

    steady = [name for name, _ in job.shape() if name != "count"]
    b.invariants(
        [
            *((~pump.job.ready, dut.current[name] == job[name]) for name in steady),
            (1, dut.taking == (left != 0)),
            (dut.taking, (dut.current.count == left) & (dut.final == (left == 1))),
            (pump.job.ready, ~offered),
            (~offered, dut.served == 0),
        ]
    )
    return b


def test_pump():
    prove(pump_bench(), METHOD)


FAULTS = {
    "a quick sink gets a word twice": ("job.sinks & ~served", "job.sinks", "invents|order"),
    "every word is trimmed": ("final & job.trim", "job.trim", "order_and_data"),
    "a word too many": ("job.count == 2", "job.count == 1", "too_many"),
    "a source is read between jobs": ("chosen & taking", "chosen", "only_while_it_is_needed"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_pump_fails(fault):
    old, new, claim = FAULTS[fault]
    refute(pump_bench, Bug(Pump, old, new), claim, METHOD)
