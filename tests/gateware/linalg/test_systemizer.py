# amaranth: UnusedElaboratable=no

import numpy as np
import pytest

from meds_hw.gateware.field.field import Field
from meds_hw.gateware.linalg.systemizer import Systemizer
from meds_hw.model import linalg
from tests.harness import pairs, receive, send, simulate

BUILDS = [
    pytest.param(lanes, inverse, id=f"{lanes}-{'inverse' if inverse else 'rank'}")
    for lanes in (4, 8)
    for inverse in (True, False)
]


def awkward_matrices(n, q, seed=0):
    """Invertible and singular ones, with zeros wherever a pivot might be expected."""
    rng = np.random.default_rng(seed)

    def dense():
        return rng.integers(q, size=(n, n))

    monomial = np.diag(rng.integers(1, q, size=n))[rng.permutation(n)]
    last_row_dependent, first_row_zero = dense(), dense()
    last_row_dependent[-1] = rng.integers(q, size=n - 1) @ last_row_dependent[:-1] % q
    first_row_zero[0] = 0
    sparse = (monomial + dense() * (rng.random((n, n)) < 2 / n)) % q
    return [dense(), last_row_dependent, sparse, first_row_zero, monomial]


async def select_size(ctx, block, n, prime):
    ctx.set(block.n, n)
    ctx.set(block.prime, prime)
    await ctx.tick().repeat(2)


async def expect(ctx, block, matrix, q, stall=0.0):
    """Take the answer to `matrix`, and compare it with the model's."""
    inverse = linalg.inverse(matrix, q)
    assert await receive(ctx, block.verdict, 1, stall=stall) == [inverse is None]
    if hasattr(block, "o"):
        answer = await receive(ctx, block.o, matrix.size // 2, stall=stall)
        if inverse is not None:
            assert [list(pair) for pair in answer] == pairs(inverse)


def check(block, matrices, q, prime=0, stall=0.0):
    """Run the matrices back to back. Give the cycles in which the block took a first pair."""
    n, starts = len(matrices[0]), []

    async def source(ctx):
        await select_size(ctx, block, n, prime)
        await send(ctx, block.i, [pair for x in matrices for pair in pairs(x)], stall=stall)

    async def sink(ctx):
        for matrix in matrices:
            await expect(ctx, block, matrix, q, stall)

    async def clock_starts(ctx):
        cycle = 0
        while len(starts) < len(matrices):
            _, _, valid, busy = await ctx.tick().sample(block.i.valid, block.busy)
            cycle += 1
            if valid and not busy:
                starts.append(cycle)

    simulate(block, source, sink, clock_starts, limit=60_000)
    return starts


@pytest.mark.parametrize(("lanes", "inverse"), BUILDS)
@pytest.mark.parametrize(("n", "max_n"), [(4, 4), (6, 10), (10, 10)])
@pytest.mark.parametrize("stall", [0.0, 0.6])
def test_zero_pivots_under_stalls(lanes, inverse, n, max_n, stall):
    check(Systemizer(Field((11,)), max_n, lanes, inverse), awkward_matrices(n, 11), 11, stall=stall)
