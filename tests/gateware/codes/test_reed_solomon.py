# amaranth: UnusedElaboratable=no

import random

import pytest

from meds_hw.gateware.codes.reed_solomon import (
    ReedSolomonCode,
    ReedSolomonDecoder,
    ReedSolomonEncoder,
)
from meds_hw.gateware.field.binary import GaloisField
from tests.gateware.codes.coders import outer_model, with_errors
from tests.harness import receive, send, simulate

GF4, GF16 = GaloisField(0b111), GaloisField(0x13)
FAMILIES = {
    "the smallest": [ReedSolomonCode(GF4, 2, k=1, t=1)],
    "GF(16)": [ReedSolomonCode(GF16, 2, k, t) for k, t in [(9, 3), (1, 7), (3, 3), (13, 1)]],
    "three multipliers": [ReedSolomonCode(GaloisField(0x43), 2, k=2, t=16)],
}


def check(block, cases, stall):
    """Each case is a `select`, the symbols to send and those to expect."""

    async def source(ctx):
        for select, sent, expected in cases:
            ctx.set(block.select, select)
            await ctx.tick().repeat(4)
            await send(ctx, block.i, sent, stall=stall)
            assert bytes(await receive(ctx, block.o, len(expected), stall=stall)) == expected

    simulate(block, source)


def words(rng, codes):
    """A message and its word for each number of errors that each code mends."""
    for select, code in enumerate(codes):
        for errors in {0, 1, code.t // 2, code.t - 1, code.t}:
            message = bytes(rng.randrange(code.field.size) for _ in range(code.k))
            yield select, errors, message, outer_model(code).encode(message)


@pytest.mark.parametrize("family", FAMILIES)
def test_encoder(family):
    codes = FAMILIES[family]
    cases = [(select, message, word) for select, _, message, word in words(random.Random(0), codes)]
    check(ReedSolomonEncoder(codes), cases, stall=0.3)


@pytest.mark.parametrize("family", ["the smallest", "GF(16)"])
def test_decoder(family):
    codes, rng = FAMILIES[family], random.Random(0)
    cases = [
        (select, with_errors(rng, word, errors, codes[0].field.size), message)
        for select, errors, message, word in words(rng, codes)
    ]
    check(ReedSolomonDecoder(codes), cases, stall=0.3)


def test_the_cycles_are_as_documented():
    codes = FAMILIES["GF(16)"]
    code, longest = codes[0], max(each.k for each in codes)

    def cycles(block, sent, expected):
        async def testbench(ctx):
            await ctx.tick().repeat(4)
            await send(ctx, block.i, bytes(sent))
            await receive(ctx, block.o, expected)

        return simulate(block, testbench, limit=200)

    waiting = 4 + 3  # for `select`, and for the decoder's start
    latency = 4 * code.t + longest + 13
    assert (
        cycles(ReedSolomonDecoder(codes), code.n, code.k) == waiting + code.n + latency + code.k - 1
    )
    assert (
        cycles(ReedSolomonEncoder(codes), code.k, code.n)
        <= 4 + code.k + 16 * code.k + 3 + code.n - 1
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((2, 0, 1), "at least 1, not 0 and 1"),
        ((2, 1, 0), "at least 1, not 1 and 0"),
        ((0, 1, 1), "0x0 is no unit"),
        ((16, 1, 1), "0x10 is no unit"),
        ((2, 10, 3), "16 symbols needs as many powers of the generator, and 0x2 has 15"),
        ((8, 2, 2), "0x8 has 5"),
    ],
)
def test_a_bad_code_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        ReedSolomonCode(GF16, *arguments)


def test_a_decoder_for_a_huge_field_is_refused():
    with pytest.raises(ValueError, match="at most 10 bits, not 16"):
        ReedSolomonDecoder([ReedSolomonCode(GaloisField(0x1002D), 2, k=4, t=2)])
