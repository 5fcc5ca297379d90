"""`Code` against the model, on the tiny sets."""

import pytest

from formal.test_vector_array import FULL_SIZE
from meds_hw.gateware.cross.code import Code, stored_matrices
from meds_hw.gateware.linalg.vector.geometry import VectorGeometry
from meds_hw.schemes.cross.sets import LEVEL_1_SETS, STANDARD_SETS
from tests.cross.cores import BRIEF, SMALL, UNEVEN
from tests.cross.gateware.code_vectors import CodeVectors
from tests.gateware.groups import plain
from tests.harness import receive, send, simulate

SETTLING = 4


class Trial(CodeVectors):
    """The testbenches that take a `Code` through its vectors."""

    def __init__(self, sets, params, count):
        super().__init__(sets, params, count)
        self.block = Code(sets)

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


@pytest.mark.parametrize("sets", [LEVEL_1_SETS, STANDARD_SETS], ids=["level 1", "all"])
def test_its_reducers_are_among_those_that_are_proved(sets):
    def bounds(geometry):
        return {q: geometry.largest_sum(q) for q in geometry.field.primes}

    assert bounds(VectorGeometry(stored_matrices(sets))) in map(bounds, FULL_SIZE)
