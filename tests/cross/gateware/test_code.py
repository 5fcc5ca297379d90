"""`Code` against the model."""

import random

import numpy as np
import pytest

from meds_hw.gateware.cross.code import Code
from meds_hw.model.cross.code import expand_code
from meds_hw.schemes.cross.sets import CROSS_RSDPG_128_FAST, STANDARD_SETS
from tests.cross.cores import BRIEF, SMALL, UNEVEN
from tests.gateware.groups import grouped, plain
from tests.harness import receive, send, simulate

SETTLING = 4


class Trial:
    """A key, and `count` vectors for each product with what must come of them."""

    def __init__(self, sets, params, count):
        self.block, self.select = Code(sets), sets.index(params)
        rng, code = random.Random(params.n), expand_code(params, bytes(params.digest_size))
        p_bits, z_bits = max(each.p_bits for each in sets), max(each.z_bits for each in sets)

        def vector(length, bound):
            return np.array([rng.choice([bound - 1, rng.randrange(bound)]) for _ in range(length)])

        def with_garbage(entries, bits, **fields):
            return grouped(entries, lambda: rng.getrandbits(bits), **fields)

        s = vector(params.n - params.k, 1 << params.p_bits)
        self.rows = [group for row in [*code.w, *code.v, s] for group in with_garbage(row, p_bits)]
        self.exponents, self.lifted, self.words, self.syndromes = [], [], [], []
        for _ in range(count):
            x = vector(params.m, params.z)
            self.exponents += (groups := with_garbage(x, z_bits))
            self.lifted += grouped(code.exponents(x)) if code.w.size else groups
            x, scale = vector(params.n, params.p), rng.randrange(params.p)
            self.words += with_garbage(x, p_bits, scale=scale)
            self.syndromes += grouped((code.syndrome(x) + scale * s) % params.p)

    async def load(self, ctx):
        block = self.block
        ctx.set(block.select, self.select)
        await ctx.tick().repeat(SETTLING)
        ctx.set(block.reload, 1)
        await ctx.tick()
        ctx.set(block.reload, 0)
        assert not ctx.get(block.loaded)
        await send(ctx, block.rows, self.rows)

    def sender(self, port, payloads, stall=0.0):
        async def testbench(ctx):
            await ctx.tick().repeat(SETTLING + 1)
            await send(ctx, port, payloads, stall=stall, seed=len(payloads))

        return testbench

    def receiver(self, port, expected, stall=0.0):
        async def testbench(ctx):
            assert plain(await receive(ctx, port, len(expected), stall=stall)) == expected

        return testbench

    def lifts(self, stall=0.0):
        block = self.block
        sender = self.sender(block.exponents, self.exponents, stall)
        return sender, self.receiver(block.lifted, self.lifted, stall)

    def checks(self, stall=0.0):
        block = self.block
        sender = self.sender(block.word, self.words, stall)
        return sender, self.receiver(block.syndrome, self.syndromes, stall)


@pytest.mark.parametrize("params", SMALL.sets, ids=lambda params: params.name)
def test_both_products_with_stalls(params):
    trial = Trial(SMALL.sets, params, count=5)
    simulate(trial.block, trial.load, *trial.lifts(0.6), *trial.checks(0.6), limit=1000)


@pytest.mark.parametrize("params", [BRIEF, UNEVEN], ids=lambda params: params.name)
def test_a_build_for_one_problem(params):
    trial = Trial([params], params, count=3)
    simulate(trial.block, trial.load, *trial.lifts(), *trial.checks(), limit=1000)


def test_a_stalled_lift_does_not_hold_up_syndromes():
    trial = Trial([BRIEF], BRIEF, count=12)
    sender = trial.sender(trial.block.exponents, trial.exponents[:5])
    simulate(trial.block, trial.load, sender, *trial.checks(), limit=1000)


def test_a_stalled_syndrome_does_not_hold_up_lifts():
    trial = Trial([BRIEF], BRIEF, count=12)
    sender = trial.sender(trial.block.word, trial.words[:7])
    simulate(trial.block, trial.load, sender, *trial.lifts(), limit=1000)


def periods(trial, port, *testbenches):
    """The cycles from each vector on `port` to the next."""
    ends = []

    async def watch(ctx):
        cycle = 0
        while len(ends) < 5:
            *_, ended = await ctx.tick().sample(port.valid & port.ready & port.payload.last)
            cycle += 1
            ends.extend([cycle] * ended)

    simulate(trial.block, trial.load, watch, *testbenches)
    return set(np.diff(ends))


def test_a_product_takes_a_cycle_for_two_rows_and_one_more():
    params = CROSS_RSDPG_128_FAST
    trial = Trial([params], params, count=5)
    assert periods(trial, trial.block.lifted, *trial.lifts()) == {13 + 1}
    trial = Trial([params], params, count=5)
    assert periods(trial, trial.block.syndrome, *trial.checks()) == {19 + 1}


@pytest.mark.slow
@pytest.mark.parametrize("params", STANDARD_SETS[::3], ids=lambda params: params.name)
def test_standard_sets_take_turns_at_full_speed(params):
    trial = Trial(STANDARD_SETS, params, count=5)
    steps = [params.k // 2 + 1, *([-(-params.m // 2)] if params.m < params.n else [])]
    measured = periods(trial, trial.block.syndrome, *trial.lifts(), *trial.checks())
    assert measured == {sum(steps) + len(steps)}
