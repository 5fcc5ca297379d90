import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meds_hw.gateware.storage.scratch import Scratch
from meds_hw.gateware.storage.scrub import Lifetime
from tests.harness import receive, send, simulate

DEPTH = 12
LASTING = {Lifetime.PRECOMPUTATION: range(2, 4), Lifetime.KEY: range(6, 9)}
PLACE = st.integers(0, DEPTH - 1)


async def read(ctx, scratch, origin, stall=0.0):
    await send(ctx, scratch.seek, [{"origin": origin}])
    return await receive(ctx, scratch.o, DEPTH - origin, stall=stall)


@settings(max_examples=15)
@given(st.lists(st.tuples(PLACE, st.binary(min_size=1), PLACE), min_size=1, max_size=5))
def test_it_reads_what_was_written_last(steps):
    scratch, held = Scratch(8, DEPTH), [0] * DEPTH

    async def bench(ctx):
        for target, string, origin in steps:
            words = list(string[: DEPTH - target])
            held[target : target + len(words)] = words
            await send(ctx, scratch.seek, [{"target": target}])
            await send(ctx, scratch.i, words, stall=0.3)
            assert await read(ctx, scratch, origin, stall=0.3) == held[origin:]

    simulate(scratch, bench)


@pytest.mark.parametrize("ended", [[], [Lifetime.KEY], [Lifetime.PRECOMPUTATION], [*LASTING]])
def test_a_scrub_spares_exactly_what_has_not_ended(ended):
    scratch = Scratch(8, DEPTH, LASTING)
    kept = [place for lifetime in LASTING if lifetime not in ended for place in LASTING[lifetime]]

    async def bench(ctx):
        await send(ctx, scratch.i, [9] * DEPTH)
        for lifetime in [Lifetime.COMMAND, *ended]:
            ctx.set(lifetime.ends(scratch.scrub), 1)
        for address in range(4 * DEPTH):  # A scrub goes on past the end, for larger memories.
            ctx.set(scratch.scrub.address, address)
            await ctx.tick()
        ctx.set(scratch.scrub.active, 0)
        assert await read(ctx, scratch, 0) == [9 * (place in kept) for place in range(DEPTH)]

    simulate(scratch, bench)
