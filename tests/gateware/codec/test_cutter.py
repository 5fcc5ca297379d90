# amaranth: UnusedElaboratable=no
import random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from meds_hw.gateware.codec.cutter import Cutter
from tests.gateware.clearing import clear, stays_low
from tests.harness import receive, send, simulate

STALL = st.sampled_from([0, 0.3, 0.8])
SHAPES = st.tuples(
    st.integers(1, 16), st.integers(1, 12), st.lists(st.integers(1, 30), min_size=1, max_size=3)
)
WIDE, SPARSE = (32, 40, [40, 32, 54, 71]), (16, 40, [40, 32])


def pieces(string, size):
    return [string[at : at + size] for at in range(0, len(string), size)]


def numbers(strings):
    return [int.from_bytes(string, "little") for string in strings]


def cut(string, size, width):
    """The words of all records, as far as their bytes are there."""
    due = pieces(bytes(size), width)
    records = (zip(pieces(record, width), due, strict=False) for record in pieces(string, size))
    return numbers(word for record in records for word, whole in record if len(word) == len(whole))


@settings(max_examples=30)
@given(SHAPES, st.booleans(), STALL, STALL)
@example(WIDE, True, 0.3, 0.3)
@example(WIDE, False, 0, 0.3)
@example(SPARSE, True, 0, 0.8)
@example((8, 40, [40, 32, 54, 71]), True, 0.3, 0.3)
@example((1, 1, [1]), True, 0, 0.3)
def test_records_leave_whole_and_padded_and_a_clear_drops_the_rest(shape, skid, slow_in, slow_out):
    in_bytes, out_bytes, sizes = shape
    cutter, rng = Cutter(*shape, skid=skid), random.Random(0)
    strings = [rng.randbytes(in_bytes * 35) for _ in sizes]
    sent = turn = 0

    async def writer(ctx):
        nonlocal sent
        for index, string in enumerate(strings):
            while turn < index:
                await ctx.tick()
            ctx.set(cutter.select, index)
            await ctx.tick()
            await send(ctx, cutter.i, numbers(pieces(string, in_bytes)), stall=slow_in)
            sent += 1

    async def reader(ctx):
        nonlocal turn
        for size, string in zip(sizes, strings, strict=True):
            due = cut(string, size, out_bytes)
            assert await receive(ctx, cutter.o, len(due), stall=slow_out) == due
            await stays_low(ctx, cutter.o.valid, 5)
            while sent == turn:
                await ctx.tick()
            ctx.set(cutter.i.valid, 1)
            await ctx.tick().repeat(rng.randrange(1, 12))
            await clear(ctx, cutter)
            ctx.set(cutter.i.valid, 0)
            await stays_low(ctx, cutter.o.valid, 4)
            turn += 1

    simulate(cutter, writer, reader)


@settings(max_examples=20)
@given(SHAPES, st.booleans())
@example(WIDE, True)
@example(SPARSE, True)
@example((6, 10, [21]), True)
def test_the_side_that_limits_the_rate_never_waits(shape, skid):
    in_bytes, out_bytes, sizes = shape
    cutter = Cutter(*shape, skid=skid)

    async def bench(ctx):
        ctx.set(cutter.i.valid, 1)
        ctx.set(cutter.o.ready, 1)
        for index, size in enumerate(sizes):
            ctx.set(cutter.select, index)
            await clear(ctx, cutter)
            await ctx.tick().repeat(40)
            input_limits = size >= in_bytes * len(range(0, size, out_bytes))
            await stays_low(ctx, ~(cutter.i.ready if input_limits else cutter.o.valid), 80)

    simulate(cutter, bench)


@pytest.mark.parametrize("shape", [(0, 4, [4]), (4, 0, [4]), (4, 4, []), (4, 4, [3, 0])])
def test_empty_widths_and_sizes_are_refused(shape):
    with pytest.raises(ValueError, match="a byte or more"):
        Cutter(*shape)
