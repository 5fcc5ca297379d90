from hypothesis import given, settings
from hypothesis import strategies as st

from meds_hw.gateware.storage.tape import Tape
from tests.gateware.clearing import stays_low
from tests.harness import receive, send, simulate

STALL = st.sampled_from([0, 0.5, 0.9])


@settings(max_examples=12)
@given(st.sampled_from([13, 16]), st.lists(st.integers(1, 13), max_size=2), STALL, STALL)
def test_each_job_plays_from_the_start_even_as_it_records(depth, counts, slow_in, slow_out):
    tape, words, counts = Tape(8, depth), list(range(100, 100 + depth)), [*counts, depth, depth]
    due = [word for count in counts for word in words[:count]]

    async def writer(ctx):
        await send(ctx, tape.i, words, stall=slow_in)

    async def owner(ctx):
        await send(ctx, tape.job, counts)

    async def reader(ctx):
        assert await receive(ctx, tape.o, len(due), stall=slow_out) == due

    cycles = simulate(tape, writer, owner, reader)
    assert slow_in or slow_out or cycles <= len(due) + 10 * len(counts)


def test_a_job_waits_for_the_words_that_are_missing():
    tape = Tape(8, 4)

    async def bench(ctx):
        await send(ctx, tape.job, [2])
        for word in (7, 9):
            await stays_low(ctx, tape.o.valid, 12)
            assert not ctx.get(tape.job.ready)
            await send(ctx, tape.i, [word])
            assert await receive(ctx, tape.o, 1) == [word]
        await ctx.tick().until(tape.job.ready)

    simulate(tape, bench, limit=100)
