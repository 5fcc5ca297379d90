"""Two engines that differ in the verdict, or in all their data, are directed alike.

The large blocks are hollow, and give both engines the same handshakes. That they do so whatever
their data is for their own proofs to show. The program, the wiring and the pumps are real.
"""

from functools import partial

import pytest
from amaranth import Cat, Const, Value
from amaranth.lib.wiring import In

from formal.bench import Bench
from formal.fragments import blocks_in
from formal.hqc.program import CONFIGS, CYCLES, FORMS, LARGE_BLOCKS
from formal.planted import Bug
from formal.programs import TABLES_AS_LOGIC
from formal.runner import pdr, prove, refute
from meds_hw.gateware.codec.difference import Difference
from meds_hw.gateware.codec.pump import Pump
from meds_hw.gateware.hqc.core import HqcEngine
from meds_hw.gateware.hqc.program import HqcSteps
from meds_hw.protocol import Opcode

METHOD = pdr(2)
WORD_BITS = 64


def wires(block, other):
    """Each port of two like blocks, as (path, whether it is an input, its value in each)."""
    ports = zip(block.signature.flatten(block), other.signature.flatten(other), strict=True)
    for (path, member, value), (_, _, twin) in ports:
        if not isinstance(value, Const):  # as the `ready` of a stream that is always ready is
            yield path, member.flow == In, Value.cast(value), Value.cast(twin)


def without_data(path, value):
    """A payload of a word or more begins with its data."""
    return value[WORD_BITS:] if path[-1] == "payload" and len(value) >= WORD_BITS else value


class Twins:
    """Their verdicts are unrelated. With `same_data`, they are given nothing else that differs."""

    def __init__(self, form, *, same_data):
        self.b = b = Bench()
        hollow = (*LARGE_BLOCKS, Difference)
        self.duts = [b.add(HqcEngine(CONFIGS[form]), name=name, hollow=hollow) for name in "ab"]
        self._same_data, self.differing = same_data, []
        """For each wire that a hollow block or the shell is given, whether the two differ."""
        self._join(*(dut.block for dut in self.duts), is_engine=True)
        for pair in zip(*(blocks_in(b.m.submodules[name], hollow) for name in "ab"), strict=True):
            self._join(*pair, is_engine=False)
        b.relies_on("the hollow blocks and the shell give both engines the same handshakes")
        # Left undefined, they would differ. The program's other proofs show that none is fetched.
        b.script += [*TABLES_AS_LOGIC, "setundef -undriven -zero top.a top.b"]
        b.relies_on("the rows past the program's end are zero")

    def _join(self, block, other, *, is_engine):
        for path, is_input, *pair in wires(block, other):
            if path == ("found",) or pair[0] is self.seeks[0].payload.as_value():
                continue
            value, twin = pair if self._same_data else (without_data(path, each) for each in pair)
            if is_input != is_engine:
                self.differing.append(value != twin)
                continue
            unrelated = self.b.any(len(pair[0]) - len(value))
            self.b.m.d.comb += pair[1].eq(Cat(unrelated, value))

    @property
    def seeks(self):
        return [dut.path.scratch.seek for dut in self.duts]


def twins_bench(form, *, same_data):
    twins = Twins(form, same_data=same_data)
    b, (dut, _), (seek, other) = twins.b, twins.duts, twins.seeks
    b.check("both are directed alike", ~Cat(twins.differing).any())
    b.check("both write to the same place", seek.payload.target == other.payload.target)
    mover = dut.path.pumps["mover"]
    with b.m.If(seek.valid & (seek.payload.origin != other.payload.origin)):
        only_results = 1 << list(mover.sinks).index("results")
        b.check(
            "only an answer is read from another place", mover.job.payload.sinks == only_results
        )
    b.cover("the verdicts differ", Cat(each.path.difference.found for each in twins.duts) == 1)
    b.cover("a word moves", mover.to_scratch.valid)
    b.hint(dut.control.opcode == Opcode.DECAPSULATE_RESIDENT)
    return b


@pytest.mark.parametrize("form", FORMS)
def test_the_verdict_reaches_only_the_choice_of_secret(form):
    prove(twins_bench(form, same_data=True), METHOD)


@pytest.mark.parametrize("form", FORMS)
def test_no_data_reaches_a_handshake(form):
    prove(twins_bench(form, same_data=False), METHOD)


def test_a_program_that_branches_on_the_verdict_fails():
    step = "p.step(self.take_salt_and_u, needs.decapsulates)"
    branch = f"with p.unless(self.path.difference.found): {step}"
    bench = partial(twins_bench, "two sponges", same_data=True)
    refute(bench, Bug(HqcSteps, step, branch), "directed_alike", METHOD, cycles=CYCLES)


def test_a_pump_that_skips_zero_words_fails():
    bug = Bug(Pump, "taking & Cat(present).all()", "taking & Cat(present, word.any()).all()")
    refute(partial(twins_bench, "two sponges", same_data=False), bug, "directed_alike", METHOD)
