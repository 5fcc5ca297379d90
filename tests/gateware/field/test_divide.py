import itertools
import random

import pytest

from meds_hw.gateware.field.divide import Divider
from meds_hw.gateware.field.field import Field
from tests.harness import receive, send, simulate


def payload(numerator, denominator):
    return {"numerator": numerator, "denominator": denominator}


def test_every_fraction_of_a_tiny_prime_under_stalls():
    q = 11
    divider = Divider(Field((q,)))
    fractions = list(itertools.product(range(q), repeat=2))

    async def source(ctx):
        await send(ctx, divider.i, itertools.starmap(payload, fractions), stall=0.5)

    async def sink(ctx):
        quotients = await receive(ctx, divider.o, len(fractions), stall=0.7)
        assert quotients == [x * pow(y, -1, q) % q if y else 0 for x, y in fractions]

    simulate(divider, source, sink)


@pytest.mark.parametrize("primes", [(4093, 2039), (13, 8191, 257)], ids=str)
def test_every_division_takes_the_stated_cycles(primes):
    divider = Divider(Field(primes))
    rng = random.Random(0)

    async def testbench(ctx):
        for index, q in enumerate(primes):
            ctx.set(divider.prime, index)
            await ctx.tick()
            for x, y in [(1, 0), (q - 1, q - 1), *(rng.sample(range(1, q), 2) for _ in range(2))]:
                await send(ctx, divider.i, [payload(x, y)])
                await ctx.tick().repeat(divider.latency - 2)
                assert not ctx.get(divider.o.valid)
                await ctx.tick()
                assert ctx.get(divider.o.valid)
                assert await receive(ctx, divider.o, 1) == [x * pow(y, -1, q) % q if y else 0]

    simulate(divider, testbench)
