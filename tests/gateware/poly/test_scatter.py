# amaranth: UnusedElaboratable=no
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meds_hw.gateware.poly.scatter import Scatter
from meds_hw.gateware.storage.scrub import SCRUB_DEPTH
from tests.harness import receive, send, simulate


async def set_bits(ctx, scatter, positions, gaps=None):
    """Ends in the cycle after the last position."""
    for position, gap in zip(positions, gaps or [1] * len(positions), strict=True):
        await ctx.tick().repeat(gap)
        await send(ctx, scatter.position, [position])


async def read(ctx, scatter, count, stall=0.0):
    await send(ctx, scatter.job, [count])
    assert not ctx.get(scatter.job.ready)
    words = await receive(ctx, scatter.o, count, stall=stall)
    await ctx.tick().until(scatter.job.ready)
    assert not ctx.get(scatter.o.valid)
    return sum(word << 64 * index for index, word in enumerate(words))


SETTINGS = st.lists(st.tuples(st.integers(0, 199), st.integers(1, 4)), max_size=20)


@pytest.mark.parametrize("interleaved", [False, True])
@settings(max_examples=40)
@given(st.lists(st.tuples(SETTINGS, st.integers(1, 4)), max_size=4), st.sampled_from([0, 0.7]))
def test_a_job_gives_the_bits_that_were_set_and_zeroes_only_its_words(interleaved, rounds, stall):
    scatter = Scatter(200, interleaved=interleaved)

    async def owner(ctx):
        vector = 0
        for bits, count in [*rounds, ([], 4)]:
            await set_bits(ctx, scatter, [bit for bit, _ in bits], [gap for _, gap in bits])
            vector |= sum({1 << bit for bit, _ in bits})
            given_out = vector % (1 << 64 * count)
            assert await read(ctx, scatter, count, stall) == given_out
            vector -= given_out

    simulate(scatter, owner)


@pytest.mark.parametrize("bits", [1, 64, 65, 57637])
def test_it_gives_a_word_per_clock_wherever_the_positions_fall(bits):
    def cycles(positions):
        scatter = Scatter(bits)

        async def owner(ctx):
            await set_bits(ctx, scatter, positions)
            assert await read(ctx, scatter, scatter.words) == sum({1 << p for p in positions})

        return simulate(scatter, owner)

    apart, together = [0, bits // 2, bits - 1], [bits - 1, max(bits - 2, 0), max(bits - 3, 0)]
    assert cycles(apart) == cycles(together) == 2 * len(apart) + -(-bits // 64) + 10


@pytest.mark.parametrize(("interleaved", "cycles"), [(False, 4), (True, 2)])
def test_a_scrub_leaves_zeros(interleaved, cycles):
    scatter = Scatter(200, interleaved=interleaved)

    async def owner(ctx):
        await set_bits(ctx, scatter, [0, 70, 199])
        await ctx.tick().repeat(4)  # for the last to be written
        ctx.set(scatter.scrub.active, 1)
        for address in range(cycles):
            ctx.set(scatter.scrub.address, address)
            await ctx.tick()
        ctx.set(scatter.scrub.active, 0)
        assert await read(ctx, scatter, 4) == 0

    simulate(scatter, owner)


@pytest.mark.parametrize("bits", [0, 64 * SCRUB_DEPTH + 1])
def test_it_refuses_a_size_that_it_cannot_have(bits):
    with pytest.raises(ValueError, match="a vector has 1 to"):
        Scatter(bits)
