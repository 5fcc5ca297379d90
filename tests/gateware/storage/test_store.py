import pytest

from meds_hw.gateware.storage.scrub import SCRUB_DEPTH, Lifetime
from meds_hw.gateware.storage.store import Store
from tests.harness import receive, send, simulate


async def fill(ctx, store, values):
    for address, value in enumerate(values):
        ctx.set(store.write.en, 1)
        ctx.set(store.write.addr, address)
        ctx.set(store.write.data, value)
        await ctx.tick()
    ctx.set(store.write.en, 0)


@pytest.mark.parametrize("stall", [0, 0.5, 0.9])
def test_jobs_give_their_words_in_order(stall):
    store, values = Store(8, 50, 50), list(range(100, 150))
    jobs = [(0, 50), (49, 1), (7, 20)]
    due = [value for address, count in jobs for value in values[address : address + count]]

    async def owner(ctx):
        await fill(ctx, store, values)
        await send(ctx, store.job, [{"address": a, "count": c} for a, c in jobs])

    async def reader(ctx):
        assert await receive(ctx, store.o, len(due), stall=stall) == due

    cycles = simulate(store, owner, reader)
    assert stall or cycles <= len(values) + len(due) + 10 * len(jobs)


def test_a_scrub_spares_exactly_what_is_kept():
    store = Store(8, 12, 12, {Lifetime.PRECOMPUTATION: range(2, 4), Lifetime.KEY: range(6, 9)})

    async def owner(ctx):
        await fill(ctx, store, [9] * 12)
        ctx.set(store.scrub.ends_precomputation, 1)
        ctx.set(store.scrub.active, 1)
        for address in range(SCRUB_DEPTH):
            ctx.set(store.scrub.address, address)
            await ctx.tick()
        ctx.set(store.scrub.active, 0)
        await send(ctx, store.job, [{"address": 0, "count": 12}])
        assert await receive(ctx, store.o, 12) == [0] * 6 + [9] * 3 + [0] * 3

    simulate(store, owner)
