import numpy as np
import pytest

from meds_hw.gateware.field.field import Field
from meds_hw.gateware.meds.lead import Lead
from meds_hw.model.meds.codes import pi
from tests.harness import pairs, receive, send, simulate
from tests.meds.gateware.test_codes import tiles

FIELD = Field((4093, 2039))


def run(n, max_n, parallelism, *, jobs, prime=0, latency=4, stalls=(0, 0, 0, 0), largest=False):
    """Check `jobs` results against the model, and give the cycle in which each began."""
    q, rng, size = FIELD.primes[prime], np.random.default_rng(n), n**3 // 4
    codes = rng.integers(q - 1 if largest else 0, q, (2, n, n, n))
    a, b = rng.integers(q - 1 if largest else 0, q, (2, jobs, n, n))
    which = [job // 2 % 2 for job in range(1, jobs + 1)]
    memory = tiles(codes[0]) + tiles(codes[1])
    block = Lead(FIELD, max_n, len(memory), latency, parallelism)
    cycle, starts = 0, []

    async def serve_code(ctx):
        nonlocal cycle
        ctx.set(block.n, n)
        ctx.set(block.prime, prime)
        addresses = [0] * (latency - 1)
        while len(starts) < jobs:
            _, _, address = await ctx.tick().sample(block.code.addr)
            addresses.append(address)
            ctx.set(block.code.data, memory[addresses.pop(0)])
            cycle += 1

    def source(port, payloads, seed):
        async def testbench(ctx):
            await ctx.tick().repeat(4)
            await send(ctx, port, payloads, stall=stalls[seed], seed=seed)

        return testbench

    async def check(ctx):
        for job in range(jobs):
            result = await receive(ctx, block.o, 1, stall=stalls[3], seed=job)
            starts.append(cycle)
            for _ in range(n * n // 2 - 1):
                assert ctx.get(block.o.valid), "a gap within a matrix"
                result += await receive(ctx, block.o, 1, stall=stalls[3], seed=len(result))
            assert np.array(result).tolist() == pairs(
                pi(a[job], b[job], codes[which[job]], q)[:, 0]
            )
        assert not ctx.get(block.busy) and not ctx.get(block.o.valid)

    simulate(
        block,
        serve_code,
        source(block.job, [{"base": size * code} for code in which], 0),
        source(block.a, pairs(a[:, 0]), 1),
        source(block.b, pairs(b.reshape(-1, n)), 2),
        check,
    )
    return starts


@pytest.mark.parametrize("parallelism", [2, 4])
@pytest.mark.parametrize("stalls", [(0, 0, 0, 0.95), (0.5, 0.3, 0.9, 0.3)])
def test_matches_the_model_under_stalls(parallelism, stalls):
    run(4, 6, parallelism, jobs=6, prime=1, latency=3, stalls=stalls)


@pytest.mark.parametrize("parallelism", [4, pytest.param(2, marks=pytest.mark.slow)])
def test_keeps_the_multipliers_busy(parallelism):
    starts = run(14, 30, parallelism, jobs=3)
    assert np.diff(starts).tolist() == [14**3 // parallelism] * 2
    assert starts[0] <= 14**3 // parallelism + 14**2 // 2 + 60


def test_the_largest_sums_fit():
    run(6, 6, 2, jobs=1, largest=True)


@pytest.mark.slow
def test_the_largest_size():
    run(32, 32, 4, jobs=1, prime=1)
