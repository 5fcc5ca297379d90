import random
from functools import reduce
from operator import xor

from amaranth import Module
from amaranth.lib import stream
from hypothesis import given, settings
from hypothesis import strategies as st

from meds_hw.gateware.codec.pump import Pump, merge
from tests.harness import receive, send, simulate

SOURCES, SINKS, MOST, MASK = "abc", "xy", 20, 0xFF_FFFF

FLAG = st.integers(0, 1)
JOB = st.fixed_dictionaries(
    {
        "sources": st.integers(0, (1 << len(SOURCES)) - 1),
        "sinks": st.integers(0, (1 << len(SINKS)) - 1),
        "count": st.sampled_from([1, 2, 3, MOST]),
        "trim": FLAG,
        "short": FLAG,
        "last": FLAG,
    }
)


def traffic(jobs):
    """The words that each source must give, and the (data, short, last) that each sink must get."""
    rng = random.Random(0)
    taken, due = {name: [] for name in SOURCES}, {name: [] for name in SINKS}
    for job in jobs:
        sources = [name for bit, name in enumerate(SOURCES) if job["sources"] >> bit & 1]
        sinks = [name for bit, name in enumerate(SINKS) if job["sinks"] >> bit & 1]
        for final in [0] * (job["count"] - 1) + [1]:
            for name in sources:
                taken[name].append(rng.getrandbits(64))
            word = reduce(xor, (taken[name][-1] for name in sources), 0)
            word &= MASK if final & job["trim"] else -1
            for name in sinks:
                due[name].append((word, final & job["short"], final & job["last"]))
    return taken, due


def run(jobs, stall):
    pump, (taken, due) = Pump(SOURCES, SINKS, MOST), traffic(jobs)

    async def owner(ctx):
        ctx.set(pump.mask, MASK)
        await send(ctx, pump.job, jobs, stall=stall)
        await ctx.tick().until(pump.job.ready)

    def source(name):
        async def bench(ctx):
            await send(ctx, pump.sources[name], taken[name], stall=stall, seed=name)

        return bench

    def sink(name):
        async def bench(ctx):
            words = await receive(ctx, pump.sinks[name], len(due[name]), stall=stall, seed=name)
            assert [(word.data, word.short, word.last) for word in words] == due[name]

        return bench

    return simulate(pump, owner, *map(source, SOURCES), *map(sink, SINKS), limit=2000)


@settings(max_examples=15)
@given(st.lists(JOB, min_size=2, max_size=5), st.sampled_from([0, 0.3, 0.7]))
def test_each_chosen_sink_gets_the_sum_of_the_chosen_sources(jobs, stall):
    run(jobs, stall)


def test_it_moves_a_word_per_clock():
    job = {"sources": 0b111, "sinks": 0b11, "trim": 0, "short": 0, "last": 0}
    assert run([job | {"count": MOST}], 0) - run([job | {"count": 1}], 0) == MOST - 1


def test_merged_pumps_take_turns_at_one_sink():
    m, sink = Module(), stream.Signature(64).create()
    pumps = [Pump("a", "x", 2) for _ in range(2)]
    m.submodules += pumps
    merge(m, [pump.to_x for pump in pumps], sink)
    turns = [(0, [1, 2]), (1, [4, 8]), (0, [16]), (1, [1 << 63])]

    async def owner(ctx):
        for index, words in turns:
            pump = pumps[index]
            await send(ctx, pump.job, [{"sources": 1, "sinks": 1, "count": len(words), "last": 1}])
            await send(ctx, pump.from_a, words)
            await ctx.tick().until(pump.job.ready)

    async def reader(ctx):
        assert await receive(ctx, sink, 6, stall=0.5) == [1, 2, 4, 8, 16, 1 << 63]

    simulate(m, owner, reader)
