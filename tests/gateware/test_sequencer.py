import pytest
from amaranth import Const, Module, Signal
from amaranth.lib import data, stream
from hypothesis import given, settings
from hypothesis import strategies as st

from meds_hw.gateware.program.commands import Commands
from meds_hw.gateware.program.sequencer import Program
from meds_hw.protocol import COMMANDS, Feature, Opcode, SchemeKind
from tests.harness import simulate


def test_a_program_loops_branches_and_waits():
    port = stream.Signature(data.StructLayout({"value": 8, "odd": 1})).create()
    count, done = Signal(4), Signal()
    program = Program()
    again = program.here()
    with program.when(count[0]):
        program.issue(port, value=count * 10, odd=1)
    with program.unless(count[0]):
        program.issue(port, value=7)
    program.do(count.eq(count + 1))
    program.jump(again, unless=count == 4)
    program.pulse(done)
    program.halt()
    m = Module()
    program.build(m)
    given = []

    async def slow_block(ctx):
        while not ctx.get(done):
            ctx.set(port.ready, 1)
            await ctx.tick()
            if ctx.get(port.valid):
                job = ctx.get(port.payload)
                given.append((job.value, job.odd))
                ctx.set(port.ready, 0)
                for _ in range(20):
                    await ctx.tick()
                    assert not ctx.get(port.valid)
                    if ctx.get(done):
                        return

    simulate(m, slow_block)
    assert given == [(7, 0), (10, 1), (7, 0), (30, 1)]


def pulses_of(program, m, signal, done):
    program.pulse(done)
    program.halt()
    program.build(m)
    pulses = 0

    async def count(ctx):
        nonlocal pulses
        while not ctx.get(done):
            pulses += ctx.get(signal)
            await ctx.tick()

    simulate(m, count)
    return pulses


@given(st.integers(0, 3), st.integers(0, 3), st.integers(0, 3))
@settings(max_examples=12)
def test_loops_nest(outer, inner, start):
    program, tick, counter = Program(), Signal(), Signal(3)
    with program.repeat(Const(outer, 2)), program.count(counter, start, until=counter == 4):
        with program.repeat(Const(inner, 2)):
            program.pulse(tick)
    assert pulses_of(program, Module(), tick, Signal()) == (outer + 1) * (inner + 1) * (4 - start)


@pytest.mark.parametrize(("opcode", "pulses"), [(Opcode.KEYGEN, 0), (Opcode.VERIFY, 1)])
def test_a_step_runs_only_for_the_commands_that_need_it(opcode, pulses):
    m, tick = Module(), Signal()
    program = Program(Commands(m, COMMANDS[SchemeKind.SIGNATURE], Const(opcode, 8)))
    program.wait(1)  # for the command to be decoded
    program.step(lambda: program.pulse(tick), lambda command: command.gives_verdict)
    program.step(pytest.fail, lambda command: Feature.DECAPSULATE in command.features)
    assert pulses_of(program, m, tick, Signal()) == pulses
