# amaranth: UnusedElaboratable=no
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from meds_hw.gateware.aes import CounterStream
from tests.gateware.aes.reference import key_stream
from tests.gateware.byte_strings import words
from tests.gateware.clearing import stays_low
from tests.harness import receive, send, simulate

START = st.binary(min_size=32, max_size=32)
STALL = st.sampled_from([0, 0.5, 0.9])
FIPS_197 = bytes(range(16)) + bytes(range(0, 256, 17))
"""The key and the plaintext of the standard's example."""


async def check_stream(ctx, unit, start, count, stall=0.0):
    size = len(unit.o.payload) // 8
    payloads = await receive(ctx, unit.o, count, stall=stall)
    found = b"".join(payload.to_bytes(size, "little") for payload in payloads)
    assert found == key_stream(start, count * size // 16)


@settings(max_examples=5)
@given(
    st.sampled_from([(1, 64), (2, 32)]),
    st.lists(st.tuples(START, st.integers(0, 90), STALL, STALL), min_size=2, max_size=3),
)
@example((2, 64), [(FIPS_197, 80, 0, 0.9), (bytes(32), 1, 0.9, 0), (b"\xff" * 32, 9, 0, 0)])
def test_each_start_drops_the_old_stream_and_gives_its_own(shape, streams):
    unit = CounterStream(*shape)

    async def bench(ctx):
        for start, count, slow_in, slow_out in streams:
            for word in words(start):
                await send(ctx, unit.start, [word], stall=slow_in)
                assert not ctx.get(unit.o.valid)
            await stays_low(ctx, unit.o.valid, unit.latency - 1)
            assert ctx.get(unit.o.valid)
            await check_stream(ctx, unit, start, count, slow_out)

    simulate(unit, bench)


@pytest.mark.parametrize("shape", [(1, 32), (2, 64)])
def test_a_payload_passes_in_every_cycle_and_the_number_carries(shape):
    unit, count = CounterStream(*shape), 300

    async def bench(ctx):
        await send(ctx, unit.start, words(FIPS_197))
        await check_stream(ctx, unit, FIPS_197, count)

    assert simulate(unit, bench) <= 4 + unit.latency + count


def test_no_stall_leaves_a_gap():
    unit = CounterStream(1, depth=32)

    async def bench(ctx):
        await send(ctx, unit.start, words(FIPS_197))
        await ctx.tick().until(unit.o.valid)
        for stall in (1, 12, 50):
            await ctx.tick().repeat(stall)
            ctx.set(unit.o.ready, 1)
            await stays_low(ctx, ~unit.o.valid, 70)
            ctx.set(unit.o.ready, 0)

    simulate(unit, bench)


def test_a_start_may_cut_the_preparation_of_another_short():
    unit = CounterStream(1)

    async def bench(ctx):
        for pause in (0, 3, *range(30, 46), 60):
            await send(ctx, unit.start, words(b"\xa5" * 32))
            await stays_low(ctx, unit.o.valid, pause)
            await send(ctx, unit.start, words(FIPS_197))
            await check_stream(ctx, unit, FIPS_197, 2)

    simulate(unit, bench)


@pytest.mark.parametrize(("shape", "message"), [((3,), "1 or 2 blocks"), ((1, 16), "32 or 64")])
def test_other_shapes_are_refused(shape, message):
    with pytest.raises(ValueError, match=message):
        CounterStream(*shape)
