"""Drives the field units that have a fixed latency and no handshake."""

from tests.harness import simulate

FIELDS = [(4093, 2039), (4093,), (2039,), (13,), (8191, 11, 4093), (17, 257)]


def check_pipeline(unit, primes, ports, cases, reference):
    """Feed `cases(q)` to `ports` back to back, prime after prime, and compare every result."""

    async def testbench(ctx):
        for index, q in enumerate(primes):
            ctx.set(unit.prime, index)
            await ctx.tick()
            operands = list(cases(q))
            results = []
            for case in operands + operands[:1] * unit.latency:
                for port, value in zip(ports, case, strict=True):
                    ctx.set(port, value)
                results.append(ctx.get(unit.o))
                await ctx.tick()
            assert results[unit.latency :] == [reference(*case, q=q) for case in operands]

    simulate(unit, testbench)
