import random

import pytest

from meds_hw.gateware.codec.sampler import Sampler
from meds_hw.gateware.field.field import Field
from tests.gateware.byte_strings import words
from tests.gateware.clearing import clear, stays_low
from tests.harness import pairs, receive, send, simulate


def as_words(candidates):
    return words(b"".join(value.to_bytes(2, "little") for value in candidates))


def sample(candidates, q):
    kept = [low for value in candidates if (low := value % (1 << q.bit_length())) < q]
    return pairs([kept[: len(kept) & ~1]])


def check(field, q, candidates, stall):
    sampler = Sampler(field)
    expected = sample(candidates, q)

    async def sender(ctx):
        ctx.set(sampler.prime, field.primes.index(q))
        await send(ctx, sampler.i, as_words(candidates), stall=stall)

    async def receiver(ctx):
        got = await receive(ctx, sampler.o, len(expected), stall=stall)
        assert [list(pair) for pair in got] == expected
        await stays_low(ctx, sampler.o.valid, 8)

    return simulate(sampler, sender, receiver) - 8


@pytest.mark.parametrize("stall", [0.0, 0.5])
@pytest.mark.parametrize(
    ("primes", "q"), [((4093, 2039), 4093), ((4093, 2039), 2039), ((8191, 11, 17), 17), ((13,), 13)]
)
def test_it_passes_the_candidates_below_q_in_order(primes, q, stall):
    rng, bits = random.Random(q), q.bit_length()
    lows = [rng.choice([q - 1, q, (1 << bits) - 1, 0, rng.randrange(q)]) for _ in range(300)]
    check(Field(primes), q, [low | rng.getrandbits(16 - bits) << bits for low in lows], stall)


def test_it_gives_a_pair_per_clock():
    assert check(Field((4093,)), 4093, range(200), stall=0.0) == 100 + 3


@pytest.mark.parametrize("wait", range(5))
def test_clear_drops_waiting_pairs_and_a_single_element(wait):
    sampler = Sampler(Field((13,)))

    async def bench(ctx):
        await send(ctx, sampler.i, as_words([1, 15, 2, 3, 4, 5, 6, 7]))
        for _ in range(wait):
            await ctx.tick()
        await clear(ctx, sampler)
        await send(ctx, sampler.i, as_words([8, 9, 10, 11]))
        assert [list(pair) for pair in await receive(ctx, sampler.o, 2)] == [[8, 9], [10, 11]]

    simulate(sampler, bench)
