"""What the tests of single blocks share: seeded streams with random stalls, and a runner."""

import random

from amaranth.sim import Simulator


async def send(ctx, port, payloads, *, stall=0.0, seed=0):
    """Offer each payload until it is taken, pausing before it with probability `stall`."""
    rng = random.Random(seed)
    for payload in payloads:
        while rng.random() < stall:
            await ctx.tick()
        ctx.set(port.payload, payload)
        ctx.set(port.valid, 1)
        await ctx.tick().until(port.ready)
        ctx.set(port.valid, 0)


async def receive(ctx, port, count, *, stall=0.0, seed=1):
    """Take `count` payloads, refusing in each cycle with probability `stall`."""
    rng = random.Random(seed)
    payloads = []
    while len(payloads) < count:
        ready = rng.random() >= stall
        ctx.set(port.ready, ready)
        _, _, valid, payload = await ctx.tick().sample(port.valid, port.payload)
        if valid and ready:
            payloads.append(payload)
    ctx.set(port.ready, 0)
    return payloads


def pairs(matrix):
    """The payloads that carry a matrix."""
    flat = [int(entry) for row in matrix for entry in row]
    return [flat[i : i + 2] for i in range(0, len(flat), 2)]


def simulate(block, *testbenches, limit=20_000):
    """Run until every testbench has returned, and give the cycles that took. Fail on a hang."""
    cycles = 0

    async def watchdog(ctx):
        nonlocal cycles
        async for _ in ctx.tick():
            cycles += 1
            assert cycles <= limit, f"still running after {limit} cycles"

    simulator = Simulator(block)
    simulator.add_clock(1e-8)
    for testbench in testbenches:
        simulator.add_testbench(testbench)
    simulator.add_testbench(watchdog, background=True)
    simulator.run()
    return cycles
