import random

import pytest

from meds_hw.gateware.codec.pack import Packer
from meds_hw.gateware.field.field import Field
from tests.gateware.byte_strings import beats
from tests.gateware.clearing import stays_low
from tests.gateware.codec.reference import each_field, pack
from tests.harness import pairs, receive, send, simulate


def element_beats(rng, field, values):
    """One Pack, cut at random into beats of one pair, with garbage beside it, or two."""
    rest, result = pairs([values]), []
    while rest:
        both = len(rest) > 1 and rng.random() < 0.7
        garbage = [rng.getrandbits(field.width) for _ in range(2)]
        beat, rest = rest[:2] if both else [rest[0], garbage], rest[1 + both :]
        result.append({"pairs": beat, "both": both, "align": not rest})
    return result


async def expect(ctx, packer, string, *, empty_last=False, stall=0.0):
    expected = beats(string, empty_last=empty_last)
    got = await receive(ctx, packer.o, len(expected), stall=stall, seed=len(string))
    assert [{"data": b.data, "size": b.size, "last": b.last} for b in got] == expected


@each_field
@pytest.mark.parametrize("stall", [0.0, 0.5])
def test_packs_and_bytes_join_into_strings(field, stall):
    packer, rng = Packer(field), random.Random(field.width)
    jobs = []
    for index in range(16 * len(field.primes)):
        prime = index // 16
        q, parts, string = field.primes[prime], [], b""
        for _ in range(rng.randrange(4)):
            values = [rng.randrange(q) for _ in range(2 * rng.randrange(1, 20))]
            between = rng.randbytes(8 * rng.randrange(2))
            parts += [
                (packer.elements, element_beats(rng, field, values)),
                (packer.bytes, beats(between, empty_last=True)[:-1]),
            ]
            string += pack(values, q.bit_length()) + between
        tail = rng.randbytes(index % 16 + index % 3)
        jobs.append((prime, [*parts, (packer.bytes, beats(tail))], string + tail, not tail))

    async def sender(ctx):
        for index, (prime, parts, _, _) in enumerate(jobs):
            if prime != ctx.get(packer.prime):
                await ctx.tick().until(packer.idle)
                ctx.set(packer.prime, prime)
                await ctx.tick()
            for port, payloads in parts:
                await send(ctx, port, payloads, stall=stall / 2, seed=index)

    async def receiver(ctx):
        for _, _, string, empty_last in jobs:
            await expect(ctx, packer, string, empty_last=empty_last, stall=stall)
        assert ctx.get(packer.idle)
        await stays_low(ctx, packer.o.valid, 10)

    simulate(packer, sender, receiver)


def test_every_last_size_at_every_byte_offset():
    packer, rng = Packer(Field((13,))), random.Random(0)

    async def bench(ctx):
        for offset in range(1, 9):
            for size in range(9):
                values, tail = [rng.randrange(13) for _ in range(2 * offset)], rng.randbytes(size)
                await send(ctx, packer.elements, element_beats(rng, Field((13,)), values))
                await send(ctx, packer.bytes, beats(tail))
                assert not ctx.get(packer.idle)
                await expect(ctx, packer, pack(values, 4) + tail, empty_last=not tail)
                assert ctx.get(packer.idle)

    simulate(packer, bench)


def test_both_inputs_take_a_beat_per_clock():
    packer = Packer(Field((4093, 2039)))

    async def bench(ctx):
        ctx.set(packer.o.ready, 1)
        await send(ctx, packer.elements, [{"pairs": [[1, 2], [3, 4]], "both": 1, "align": 0}] * 41)
        await send(ctx, packer.bytes, beats(bytes(8 * 40)))

    assert simulate(packer, bench) == 41 + 40
