"""The matrix multiplier against NumPy."""

from itertools import pairwise

import numpy as np
import pytest
from amaranth import Module, ResetInserter, Signal
from hypothesis import given, settings
from hypothesis import strategies as st

from meds_hw.gateware.field.field import Field
from meds_hw.gateware.linalg.multiplier import MatrixMultiplier
from meds_hw.gateware.linalg.product.geometry import ProductGeometry, Side
from tests.harness import pairs, receive, send, simulate

FIELD = Field((11, 4093, 8191))


def factors(seed, q, n, count=1):
    return np.random.default_rng(seed).integers(0, q, (2, count, n, n))


def multiply(block, batches, *, stalls=(0, 0, 0), top=None, prelude=None):
    """Check each batch (prime, matrices A, matrices B), and give the cycles when products ended."""
    started, ends, now = [], [], [0]

    def source(port, factor):
        async def testbench(ctx):
            for index, batch in enumerate(batches):
                while len(started) <= index:
                    await ctx.tick()
                rows = np.concatenate(batch[1 + factor])
                await send(ctx, port, pairs(rows), stall=stalls[factor], seed=factor)

        return testbench

    async def sink(ctx):
        if prelude:
            await prelude(ctx)
        for prime, a, b in batches:
            ctx.set(block.prime, prime)
            ctx.set(block.n, a.shape[-1])
            started.append(prime)
            for product in a @ b % FIELD.primes[prime]:
                got = await receive(ctx, block.o, product.size // 2, stall=stalls[2], seed=now[0])
                assert [list(pair) for pair in got] == pairs(product)
                ends.append(now[0])
        now.append("done")
        ctx.set(block.o.ready, 1)
        for _ in range(4):
            assert not ctx.get(block.o.valid)
            await ctx.tick()

    async def clock(ctx):
        while len(now) == 1:
            await ctx.tick()
            now[0] += 1

    simulate(top or block, sink, source(block.a, 0), source(block.b, 1), clock)
    return ends


@settings(max_examples=6)
@given(
    shapes=st.lists(
        st.tuples(st.sampled_from([4, 6, 8]), st.integers(0, 2)), min_size=2, max_size=3
    ),
    stalls=st.tuples(*[st.sampled_from([0, 0.3, 0.7])] * 3),
    seed=st.integers(0, 1000),
)
def test_sizes_and_primes_change_under_stalls(shapes, stalls, seed):
    batches = [(prime, *factors(seed, FIELD.primes[prime], n, 2)) for n, prime in shapes]
    multiply(MatrixMultiplier(FIELD, 8), batches, stalls=stalls)


def test_a_slow_consumer_fills_every_buffer():
    multiply(MatrixMultiplier(FIELD, 4), [(1, *factors(0, 4093, 4, 16))], stalls=(0, 0, 0.8))


@pytest.mark.parametrize("n", [6, pytest.param(32, marks=pytest.mark.slow)])
def test_the_largest_entries(n):
    largest = np.full((1, n, n), 8190)
    multiply(MatrixMultiplier(FIELD, n), [(2, largest, largest)])


def test_period():
    n = 10
    ends = multiply(MatrixMultiplier(FIELD, n), [(1, *factors(0, 4093, n, 5))])
    assert {later - earlier for earlier, later in pairwise(ends)} == {n * (n + 1) // 2}


@pytest.mark.parametrize("cycles", [5, 14, 25, 40])
def test_one_cycle_of_reset_drops_what_is_inside(cycles):
    block, reset, top = MatrixMultiplier(FIELD, 4), Signal(), Module()
    top.submodules.block = ResetInserter(reset)(block)

    async def interrupted(ctx):
        for port in (block.a, block.b):
            ctx.set(port.payload, [1, 2])
            ctx.set(port.valid, 1)
        await ctx.tick().repeat(cycles)
        for port in (block.a, block.b):
            ctx.set(port.valid, 0)
        ctx.set(reset, 1)
        await ctx.tick()
        ctx.set(reset, 0)

    multiply(block, [(1, *factors(0, 4093, 4, 2))], top=top, prelude=interrupted)


@pytest.mark.parametrize(
    ("max_n", "parallelism", "reason"), [(7, 2, "even"), (34, 4, "4 to 32"), (8, 3, "2 or 4")]
)
def test_unsupported_shapes_are_refused(max_n, parallelism, reason):
    with pytest.raises(ValueError, match=reason):
        ProductGeometry(FIELD, max_n, parallelism, Side.RIGHT)
