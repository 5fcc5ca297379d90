# amaranth: UnusedElaboratable=no

import random

import pytest

from meds_hw.gateware.codec.byte_sieve import ByteSieve
from tests.gateware.byte_strings import words
from tests.harness import receive, send, simulate

LIMIT, WANTED = 251, 20


def made_up(rng, kept, size=40):
    """A string of which so many bytes are below the limit."""
    string = [rng.choice([0, LIMIT - 1, rng.randrange(LIMIT)]) for _ in range(kept)]
    string += [rng.randrange(LIMIT, 256) for _ in range(size - kept)]
    return bytes(rng.sample(string, size))


@pytest.mark.parametrize("stall", [0.0, 0.5])
def test_strings_with_any_number_of_dropped_bytes(stall):
    rng, sieve, shorts = random.Random(1), ByteSieve(LIMIT, WANTED), []
    strings = [made_up(rng, kept) for kept in rng.sample(range(41), 41)]
    expected = [bytes(byte for byte in string if byte < LIMIT) for string in strings]

    async def source(ctx):
        ctx.set(sieve.rejects, 1)
        ctx.set(sieve.wanted, WANTED)
        for string in strings:
            beats = [{"data": word} for word in words(string)]
            beats[-1]["last"] = 1
            await send(ctx, sieve.i, beats, stall=stall)

    async def sink(ctx):
        for kept in expected:
            beats = await receive(ctx, sieve.o, len(kept) // 8 + 1, stall=stall)
            assert b"".join(beat.data.to_bytes(8, "little") for beat in beats).startswith(kept)
            assert [beat.last for beat in beats] == [0] * (len(beats) - 1) + [1]

    async def watch(ctx):
        left = 0
        while left < len(strings):
            ends = sieve.o.valid & sieve.o.ready & sieve.o.payload.last
            *_, short, ended = await ctx.tick().sample(sieve.short, ends)
            shorts.append(short)
            left += ended

    cycles = simulate(sieve, source, sink, watch)
    assert sum(shorts) == WANTED  # Those that keep 0 to 19 bytes.
    assert stall or cycles <= 6 * len(strings) + 4


@pytest.mark.parametrize("limit", [128, 256])
def test_a_limit_that_does_not_need_eight_bits_is_refused(limit):
    with pytest.raises(ValueError, match="from 129 to 255"):
        ByteSieve(limit, WANTED)
