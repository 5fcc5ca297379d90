"""The manual lists exactly what the proofs assume, those of the slow tier too."""

import subprocess
import sys

import pytest
from amaranth import Module, ResetInserter, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from formal.assumptions import END, ROOT, START, Row, pages, update
from formal.bench import Bench
from formal.streams import check_streams
from meds_hw.gateware.probes import expose


class Part(wiring.Component):
    def __init__(self):
        super().__init__({"o": Out(1)})

    def elaborate(self, platform):
        return Module()


class Hollow(Part):
    pass


class Whole(wiring.Component):
    i: In(stream.Signature(2))
    mode: In(2)

    def elaborate(self, platform):
        m, first, second = Module(), Signal(), Signal()
        m.submodules += [ResetInserter(first)(part := Part()), Hollow(), plain := Module()]
        m.d.sync += [first.eq(~first), second.eq(first)]
        expose(self, part=part, plain=plain, phase=first, timer=second)
        return m


def test_every_kind_of_premise_is_listed():
    b = Bench()
    dut = b.add(Whole(), hollow=[Hollow])
    check_streams(b, dut.block)
    b.assume("a | b is *odd*", dut.i.payload[0])
    b.assume_within("it is taken", dut.i.valid, 3)
    b.m.d.comb += dut.mode.eq(2)
    b.remove(dut.part)
    b.remove(dut.plain)
    b.cut(dut.part.o)
    b.cut(dut.phase)
    b.force(dut.timer, 1, when=b.any(1))
    b.hint(dut.i.valid)
    assert Row.of(b.premises()) == (
        r"a \| b is \*odd\*; it is taken (within 3 cycles); `Whole.mode` is 2; stream rules at `i`",
        "`Hollow`, `Part.o`, `Part`, `Whole.phase`, `Whole.plain`, `Whole.timer`",
    )


@pytest.mark.parametrize("rows", [[], ["kept", "gone"], ["changed"]], ids=str)
def test_a_stale_page_is_noticed_and_rewritten(tmp_path, rows):
    def text(rows):
        return "\n".join(["before", START, "", *rows, "", END, "after", ""])

    page = tmp_path / "page.md"
    page.write_text(text(rows))
    assert not update(page, ["kept"], write=False)
    assert page.read_text() == text(rows)
    update(page, ["kept"], write=True)
    assert page.read_text() == text(["kept"])
    assert update(page, ["kept"], write=False)


@pytest.mark.parametrize("page", pages(), ids=lambda page: page.stem)
def test_the_page_lists_what_the_benches_assume(page):
    command = [sys.executable, "-m", "formal.assumptions", "--check", page]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
