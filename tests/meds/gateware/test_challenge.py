from hashlib import shake_256

import numpy as np
import pytest

from meds_hw.gateware.meds.challenge import Challenge
from meds_hw.model.meds.sampling import challenge
from meds_hw.params import MEDS_9923, MEDS_13220, ParameterSet
from meds_hw.schemes.meds.sets import STANDARD_SETS
from tests.harness import send, simulate

CROWDED = ParameterSet("crowded", 13, 4, 3, 9, 8)
SMALLEST = ParameterSet("smallest", 13, 4, 2, 2, 1)
WIDEST = ParameterSet("widest", 13, 4, 8, 2048, 3)


def expected_tree(params, digest):
    first_leaf = 1 << params.tree_height
    tree = [0] * first_leaf + challenge(params, digest) + [0] * (first_leaf - params.t)
    for node in reversed(range(1, first_leaf)):
        tree[node] = int(any(tree[2 * node : 2 * node + 2]))
    return tree


@pytest.mark.parametrize(
    "sets, params, stall",
    [
        (STANDARD_SETS, MEDS_9923, 0.0),
        (STANDARD_SETS, MEDS_13220, 0.0),
        ((CROWDED, SMALLEST), CROWDED, 0.9),
        ((SMALLEST,), SMALLEST, 0.5),
        ((SMALLEST, WIDEST), WIDEST, 0.5),
        *(pytest.param(STANDARD_SETS, p, 0.0, marks=pytest.mark.slow) for p in STANDARD_SETS[2:]),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_tree_matches_the_model(sets, params, stall):
    block, digest = Challenge(sets), params.name.encode()
    words = iter(np.frombuffer(shake_256(digest).digest(4096), "<u8").tolist())
    expected, rng = expected_tree(params, digest), np.random.default_rng(0)

    async def check(ctx):
        ctx.set(block.select, sets.index(params))
        await ctx.tick()
        await send(ctx, block.start, [0])
        cycles = 0
        while not ctx.get(block.start.ready):
            if not ctx.get(block.i.valid) and rng.random() >= stall:
                ctx.set(block.i.valid, 1)
                ctx.set(block.i.payload, next(words))
            _, _, taken = await ctx.tick().sample(block.i.ready)
            if taken:
                ctx.set(block.i.valid, 0)
            cycles += 1
        assert stall or cycles <= 35 * params.w

        seen = []
        for node in range(len(expected) + block.latency):
            seen.append(ctx.get(block.node.data))
            ctx.set(block.node.addr, node % len(expected))
            await ctx.tick()
        tree, first_leaf = seen[block.latency :], len(expected) // 2
        assert tree[first_leaf:] == expected[first_leaf:]
        assert [value != 0 for value in tree[:first_leaf]] == expected[:first_leaf]

    simulate(block, check)
