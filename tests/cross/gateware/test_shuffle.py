from itertools import pairwise

import numpy as np
import pytest

from meds_hw.gateware.cross.shuffle import ChallengeShuffle, shuffle_words
from meds_hw.model.cross import challenges
from meds_hw.model.cross.hashes import xof
from meds_hw.schemes.cross import CROSS_RSDP_128_BALANCED, CROSS_RSDP_128_SMALL, STANDARD_SETS
from tests.cross.cores import DEEP, SMALL
from tests.gateware.byte_strings import words
from tests.harness import receive, send, simulate


def run(sets, params, string, stall=0.0):
    """b, and the cycles at which its bits left."""
    shuffle, bits, times = ChallengeShuffle(sets), [], []
    beats = [{"data": word, "last": 0} for word in words(string)]
    beats[-1]["last"] = 1

    async def feed(ctx):
        ctx.set(shuffle.select, sets.index(params))
        await ctx.tick().repeat(4)
        await send(ctx, shuffle.i, beats, stall=stall)

    async def drain(ctx):
        bits.extend(await receive(ctx, shuffle.o, params.t, stall=stall))

    async def watch(ctx):
        cycle = 0
        while not ctx.get(shuffle.done):
            _, _, passes = await ctx.tick().sample(shuffle.o.valid & shuffle.o.ready)
            times.extend([cycle := cycle + 1] * passes)
        assert len(times) == params.t
        assert not ctx.get(shuffle.i.valid | shuffle.o.valid)

    simulate(shuffle, feed, drain, watch)
    assert all(later - earlier >= 2 for earlier, later in pairwise(times))
    return bits, times


def stream(params, digest):
    return xof(params, digest, params.second_challenge_tag, 8 * shuffle_words(params))


@pytest.mark.parametrize("stall", [0, 0.85])
@pytest.mark.parametrize("params", SMALL.sets, ids=lambda params: params.name)
def test_it_agrees_with_the_model(params, stall):
    digest = str(stall).encode()
    bits, _ = run(list(SMALL.sets) if stall else [params], params, stream(params, digest), stall)
    assert bits == challenges.second_challenge(params, digest)


def test_a_standard_set_takes_two_cycles_a_draw():
    """A step takes about 1.4 draws."""
    params = CROSS_RSDP_128_SMALL
    bits, times = run(list(STANDARD_SETS), params, stream(params, b"d"))
    assert bits == challenges.second_challenge(params, b"d")
    assert times[-1] <= 2 * 1.5 * params.t


@pytest.mark.parametrize("word", [b"\xff" * 8, b"\x6d" * 8], ids=["all dropped", "some kept"])
def test_zero_bits_follow_the_last_word(word, monkeypatch):
    monkeypatch.setattr(challenges, "xof", lambda *args: word.ljust(args[-1], b"\0"))
    assert run([DEEP], DEEP, word)[0] == challenges.second_challenge(DEEP, b"")


@pytest.mark.parametrize("params", [DEEP, CROSS_RSDP_128_BALANCED], ids=lambda params: params.name)
def test_the_words_asked_for_are_enough_and_not_far_more(params):
    """By the exact chances that the shuffle takes each number of bits."""
    size = 64 * shuffle_words(params)
    chances = np.zeros(2 * size)
    chances[0] = 1
    for largest in range(1, params.t):
        width = largest.bit_length()
        kept, drawing = (largest + 1) / 2**width, chances.copy()
        for at in range(width, len(drawing) - width, width):
            drawing[at : at + width] += (1 - kept) * drawing[at - width : at]
        chances = np.concatenate([np.zeros(width), kept * drawing[:-width]])
    assert chances[size + 1 :].sum() < 2.0**-params.security < chances[size - 192 :].sum()
