from amaranth import Module, Signal
from amaranth.lib import data, stream

from meds_hw.gateware.program.sequencer import Program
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
