# amaranth: UnusedElaboratable=no
import hashlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meds_hw.gateware.keccak.modes import SHAKE256
from meds_hw.gateware.keccak.sponge import Sponge
from tests.gateware.byte_strings import beats, words
from tests.gateware.clearing import clear, stays_low
from tests.gateware.keccak.reference import message, output
from tests.harness import receive, send, simulate


def shake256(string, count):
    return output(SHAKE256, string, count)


async def check_hash(ctx, sponge, string, *, stall=0.0, empty_last=False):
    await send(ctx, sponge.i, beats(string, empty_last=empty_last), stall=stall, seed=len(string))
    assert await receive(ctx, sponge.o, 4, stall=stall) == shake256(string, 4), len(string)


def check_lengths(lengths, **options):
    sponge = Sponge(squeeze_words=4)

    async def bench(ctx):
        for length in lengths:
            await check_hash(ctx, sponge, message(length), **options)
            await clear(ctx, sponge)

    simulate(sponge, bench, limit=300 * len(lengths))


def test_the_suffix_lands_in_every_byte_of_a_word():
    check_lengths(range(10))


@pytest.mark.parametrize("stall", [0.0, 0.6])
def test_input_that_ends_around_a_block_boundary(stall):
    check_lengths([127, 128, 129, 135, 136, 137, 144, 264, 271, 272], stall=stall)


def test_input_that_ends_in_an_empty_word():
    check_lengths([8, 128, 136, 272], empty_last=True)


@settings(max_examples=8, derandomize=True)
@given(st.lists(st.integers(0, 420), min_size=2, max_size=3), st.floats(0, 0.5), st.booleans())
def test_any_strings_one_after_another(lengths, stall, empty_last):
    check_lengths(lengths, stall=stall, empty_last=empty_last)


@pytest.mark.slow
def test_every_length_up_to_two_blocks():
    check_lengths(range(281), stall=0.2)


@pytest.mark.parametrize(
    ("options", "digest"),
    [
        ({"rate_bytes": 168}, lambda string: hashlib.shake_128(string).digest(200)),
        (
            {"rate_bytes": 72, "suffix": 0x06, "squeeze_words": 8},
            lambda string: hashlib.sha3_512(string).digest(),
        ),
        (
            {"rate_bytes": 104, "suffix": 0x06, "squeeze_words": 6},
            lambda string: hashlib.sha3_384(string).digest(),
        ),
    ],
    ids=["SHAKE128", "SHA3-512", "SHA3-384"],
)
def test_other_rates_and_suffixes(options, digest):
    sponge = Sponge(**options)

    async def bench(ctx):
        for string in map(message, [options["rate_bytes"] - 1, options["rate_bytes"]]):
            expected = words(digest(string))
            await send(ctx, sponge.i, beats(string), stall=0.2)
            assert await receive(ctx, sponge.o, len(expected), stall=0.2) == expected
            await clear(ctx, sponge)

    simulate(sponge, bench)


@pytest.mark.parametrize("stall", [0.0, 0.7])
def test_endless_output_loses_no_word_to_back_pressure(stall):
    sponge = Sponge()

    async def bench(ctx):
        await send(ctx, sponge.i, beats(b"seed"))
        await ctx.tick().repeat(
            90 if stall else 1
        )  # The first word waits, and two blocks behind it.
        assert await receive(ctx, sponge.o, 55, stall=stall) == shake256(b"seed", 55)

    simulate(sponge, bench)


def test_endless_output_gives_a_word_every_second_cycle():
    sponge = Sponge()

    async def bench(ctx):
        await send(ctx, sponge.i, beats(b"seed"))
        await stays_low(ctx, sponge.o.valid, 30)
        for word in shake256(b"seed", 55):
            assert ctx.get(sponge.o.valid)
            assert await receive(ctx, sponge.o, 1) == [word]
            await ctx.tick()

    simulate(sponge, bench)


def test_a_block_takes_24_cycles_and_a_short_input_30():
    sponge = Sponge(squeeze_words=4)
    blocks = 5
    string = message(136 * (blocks - 1) + 1)

    async def sender(ctx):
        await send(ctx, sponge.i, beats(string))

    async def bench(ctx):
        await stays_low(ctx, sponge.o.valid, 16 + 30 + 24 * (blocks - 1))
        assert ctx.get(sponge.o.valid)
        assert await receive(ctx, sponge.o, 4) == shake256(string, 4)

    simulate(sponge, sender, bench)


def test_it_holds_an_unfinished_input_for_as_long_as_it_pauses():
    sponge = Sponge(squeeze_words=4)
    string = message(300)

    async def bench(ctx):
        for start, stop in [(0, 17), (17, 35)]:
            await send(ctx, sponge.i, beats(string)[start:stop])
            await ctx.tick().repeat(30)
            await stays_low(ctx, sponge.busy, 30)
        await send(ctx, sponge.i, beats(string)[35:])
        assert await receive(ctx, sponge.o, 4) == shake256(string, 4)
        await stays_low(ctx, sponge.o.valid, 30)

    simulate(sponge, bench)


@pytest.mark.parametrize("length", [3, 136, 144])
def test_the_next_input_waits_while_it_pads_and_permutes(length):
    sponge = Sponge(squeeze_words=4)

    async def bench(ctx):
        await send(ctx, sponge.i, beats(message(length)))
        ctx.set(sponge.i.payload, beats(b"next")[0])
        ctx.set(sponge.i.valid, 1)
        await stays_low(ctx, sponge.i.ready, 60)
        assert await receive(ctx, sponge.o, 4) == shake256(message(length), 4)
        await clear(ctx, sponge)
        assert ctx.get(sponge.i.ready)
        await check_hash(ctx, sponge, b"next")

    simulate(sponge, bench)


@pytest.mark.parametrize(
    "moments",
    [
        [0, 16, 17, 18, 19, 20, 41, 42, 43, 67, 68, 69],
        pytest.param(range(110), marks=pytest.mark.slow),
    ],
)
def test_one_cycle_of_clear_works_in_any_state(moments):
    sponge = Sponge()

    async def bench(ctx):
        for moment in moments:
            pending = beats(message(144))
            for cycle in range(moment + 1):
                ctx.set(sponge.i.valid, bool(pending))
                ctx.set(sponge.i.payload, pending[0] if pending else beats(b"junk")[0])
                ctx.set(sponge.clear, cycle == moment)
                *_, ready = await ctx.tick().sample(sponge.i.ready)
                pending = pending[ready:]
            ctx.set(sponge.clear, 0)
            assert ctx.get(sponge.i.ready) and not ctx.get(sponge.o.valid)
            await check_hash(ctx, sponge, b"after")
            await clear(ctx, sponge)

    simulate(sponge, bench)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"rate_bytes": 100}, "multiple of 8"),
        ({"rate_bytes": 200}, "8 to 192"),
        ({"suffix": 0}, "suffix"),
        ({"suffix": 0x80}, "suffix"),
        ({"squeeze_words": 0}, "1 to 17 words"),
        ({"squeeze_words": 18}, "1 to 17 words"),
    ],
)
def test_unsupported_parameters_are_refused(options, reason):
    with pytest.raises(ValueError, match=reason):
        Sponge(**options)
