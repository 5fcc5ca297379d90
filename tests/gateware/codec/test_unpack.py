import random

import pytest

from meds_hw.gateware.codec.unpack import Unpacker
from meds_hw.gateware.field.field import Field
from tests.gateware.byte_strings import words
from tests.gateware.clearing import clear, stays_low
from tests.gateware.codec.reference import each_field, pack
from tests.harness import pairs, receive, send, simulate


async def expect(ctx, unpacker, values, **options):
    got = await receive(ctx, unpacker.o, len(values) // 2, **options)
    assert [list(pair) for pair in got] == pairs([values])


@each_field
@pytest.mark.parametrize("stall", [0.0, 0.5])
def test_jobs_read_their_own_words_skip_padding_and_reduce(field, stall):
    unpacker, rng = Unpacker(field, max_pairs=40), random.Random(field.width)
    jobs, string = [], b""
    for count in [*range(12), 40, *range(12), 33]:
        prime = rng.choice(field.index)
        q = field.primes[prime]
        bits = q.bit_length()
        edges = [q - 1, q, (1 << bits) - 1]
        values = [rng.choice([*edges, *rng.sample(range(1 << bits), 5)]) for _ in range(2 * count)]
        size = len(pack(values, bits))
        string += pack([*values, edges[-1], edges[-1]], bits)[:size]  # Padding bits are ones.
        jobs.append((prime, [value % q for value in values], len(words(string))))
    taken = 0

    async def sender(ctx):
        nonlocal taken
        for word in words(string):
            await send(ctx, unpacker.i, [word], stall=stall, seed=word)
            taken += 1

    async def receiver(ctx):
        for index, (prime, values, words_so_far) in enumerate(jobs):
            ctx.set(unpacker.prime, prime)
            await send(ctx, unpacker.job, [len(values) // 2])
            await expect(ctx, unpacker, values, stall=stall, seed=index)
            assert ctx.get(unpacker.job.ready)
            await stays_low(ctx, unpacker.i.ready, 2)
            assert taken == words_so_far

    simulate(unpacker, sender, receiver)


def test_it_gives_a_pair_per_clock():
    unpacker = Unpacker(Field((4093, 2039)), max_pairs=100)
    values = list(range(200))

    async def sender(ctx):
        await send(ctx, unpacker.job, [100])
        await send(ctx, unpacker.i, words(pack(values, 12)))

    async def receiver(ctx):
        await expect(ctx, unpacker, values)

    assert simulate(unpacker, sender, receiver) == 100 + 7


@pytest.mark.parametrize("wait", [0, 1, 4, 12])
def test_clear_drops_the_job_its_pairs_and_the_kept_bytes(wait):
    unpacker = Unpacker(Field((13,)), max_pairs=20)

    async def bench(ctx):
        await send(ctx, unpacker.job, [7])
        await send(ctx, unpacker.i, [0x1111_1111_1111_1111])
        for _ in range(wait):
            await ctx.tick()
        assert not ctx.get(unpacker.job.ready)
        await clear(ctx, unpacker)
        assert ctx.get(unpacker.job.ready)
        await send(ctx, unpacker.job, [2])
        await send(ctx, unpacker.i, [0x5432])
        await expect(ctx, unpacker, [2, 3, 4, 5])
        await stays_low(ctx, unpacker.o.valid, 10)

    simulate(unpacker, bench)
