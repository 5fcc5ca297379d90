"""A proof reaches a block's inside through its probes, and through nothing else."""

import pytest
from amaranth import Module, ResetInserter, Signal
from amaranth.back import rtlil
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from formal.bench import Bench
from formal.planted import Bug
from formal.runner import bounded, prove, refute
from meds_hw.gateware.probes import expose


class Ticker(wiring.Component):
    tick: Out(1)

    def elaborate(self, platform):
        m, n = Module(), Signal(2)
        m.d.sync += n.eq(n + 1)
        m.d.comb += self.tick.eq(n == 3)
        expose(self, phase=n)
        return m


class Lamp(wiring.Component):
    """Comes on at the first tick. The probes' names are not those of the variables or parts."""

    clear: In(1)
    on: Out(1)

    def elaborate(self, platform):
        m, first = Module(), Ticker()
        m.submodules += ResetInserter(self.clear)(first)
        m.submodules.rom = rom = memory.Memory(shape=4, depth=4, init=[5, 6, 7, 8])
        with m.FSM() as machine:
            with m.State("dark"), m.If(first.tick):
                m.next = "lit"
            with m.State("lit"):
                m.d.comb += self.on.eq(1)
        expose(self, fsm=machine, tickers=[first], table=rom)
        return m


def lamp_bench(change=lambda b, dut: None):
    b = Bench()
    dut = b.add(Lamp())
    change(b, dut)
    b.check("on when lit", dut.on == dut.fsm.ongoing("lit"))
    b.check("dark at first", b.past(1, 4) | ~dut.on)
    phase = dut.tickers[0].phase
    b.check("the table", b.word(dut.table, phase) == phase + 5)
    b.cover("on", dut.on & dut.fsm.legal)
    return b


def test_probes_are_read():
    prove(lamp_bench())


@pytest.mark.parametrize(
    "change",
    [
        lambda b, dut: b.cut(dut.tickers[0].phase),
        lambda b, dut: b.force(dut.tickers[0].phase, 3, when=b.any(1)),
        lambda b, dut: b.remove(dut.tickers[0]),
    ],
    ids=["cut", "force", "remove"],
)
def test_a_change_to_the_design_takes_effect(change):
    with pytest.raises(pytest.fail.Exception, match="dark_at_first"):
        prove(lamp_bench(change), bounded(5))


def test_what_is_missing_is_named_with_what_there_is():
    b = Bench()
    dut = b.add(Lamp())
    with pytest.raises(AttributeError, match=r"Lamp has no .* 'rom'.*: fsm, table, tickers"):
        _ = dut.rom
    with pytest.raises(KeyError, match=r"'dim'.*'dark', 'lit'"):
        dut.fsm.ongoing("dim")
    with pytest.raises(ValueError, match="tick is not a register"):
        b.force(dut.tickers[0].tick, 1, when=1)


def test_probes_leave_the_design_as_it_is():
    with Bug(Ticker, "expose(self, phase=n)", "pass").planted():
        without = rtlil.convert(Ticker())
    assert rtlil.convert(Ticker()) == without


def test_a_planted_bug_is_found():
    refute(lamp_bench, Bug(Ticker, "n == 3", "n == 2"), "dark_at_first")
