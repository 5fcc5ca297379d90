import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from meds_hw.gateware.mayo.folds import JUMPS
from meds_hw.gateware.mayo.horner import Horner
from meds_hw.model.mayo.vectors import fold
from meds_hw.schemes.mayo.sets import ELEMENT_BITS
from tests.harness import simulate
from tests.mayo.gateware.custom_sets import custom_sets
from tests.mayo.gateware.elements import packed

ELEMENTS = 16
"""Of a word."""
STEPS = 30


@settings(max_examples=15)
@given(st.lists(custom_sets(max_m=2 * ELEMENTS), min_size=1, max_size=2), st.integers(0, 2**32))
def test_any_steps_give_the_models_sum(sets, seed):
    """Also where m is less than a jump, so that the tail's product overflows again."""
    horner, rng = Horner(sets, ELEMENTS * ELEMENT_BITS), np.random.default_rng(seed)

    async def step(ctx, params, total, *, restarts, jump, adds):
        word = rng.integers(1 << ELEMENT_BITS, size=ELEMENTS, dtype=np.uint8)
        ctx.set(horner.step, {"restarts": restarts, "jump": jump, "adds": adds})
        await ctx.tick()
        ctx.set(horner.step, {})
        ctx.set(horner.word, packed(word))
        await ctx.tick()
        addend = np.concatenate([word * (adds >> half & 1) for half in (0, 1)])[: params.m]
        total = fold(params, [(0, addend), (JUMPS[jump], total * (not restarts))])
        assert ctx.get(horner.sum[: ELEMENT_BITS * params.m]) == packed(total)
        await ctx.tick().repeat(2)
        assert ctx.get(horner.is_zero) == (not total.any())
        return total

    async def owner(ctx):
        for index, params in enumerate(sets):
            ctx.set(horner.select, index)
            total = np.zeros(params.m, np.uint8)
            for count in range(STEPS):
                jump, adds = rng.integers([len(JUMPS), 4]).tolist()
                restarts = count % 10 == 0
                total = await step(ctx, params, total, restarts=restarts, jump=jump, adds=adds)

    simulate(horner, owner)
