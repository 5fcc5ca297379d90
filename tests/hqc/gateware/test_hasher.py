import pytest

from meds_hw.gateware.hqc.hasher import Hasher
from meds_hw.gateware.keccak.modes import SHA3_256, SHA3_512, SHAKE256
from tests.gateware.byte_strings import words
from tests.gateware.keccak.reference import digest_words, message, output
from tests.harness import receive, send, simulate

MODES, SHORT_BYTES = [SHAKE256, SHA3_512, SHA3_256], range(1, 8)


async def start(ctx, hasher, mode, domain=None):
    suffix = {} if domain is None else {"has_domain": 1, "domain": domain}
    await send(ctx, hasher.start, [{"mode": MODES.index(mode), **suffix}])
    await ctx.tick()


async def check(ctx, hasher, mode, parts, domain=None, stall=0.3):
    """Each part begins a new word. One that does not fill its last word ends in a short one."""
    beats = [
        {"data": word, "short": len(part) - 8 * index < 8}
        for part in parts
        for index, word in enumerate(words(part))
    ]
    beats[-1]["last"] = 1
    string, count = b"".join(parts) + bytes([] if domain is None else [domain]), digest_words(mode)
    await start(ctx, hasher, mode, domain)
    await send(ctx, hasher.i, beats, stall=stall, seed=len(string))
    expected = output(mode, string, count or mode.lanes + 1)
    assert await receive(ctx, hasher.o, len(expected), stall=stall) == expected


def test_every_mode_with_and_without_a_domain_byte():
    hasher = Hasher(MODES, SHORT_BYTES)

    async def bench(ctx):
        for mode in MODES:
            await check(ctx, hasher, mode, [message(mode.rate_bytes)])
            await check(ctx, hasher, mode, [message(32)], domain=0xA5)

    simulate(hasher, bench)


@pytest.mark.parametrize("following", [0, 16], ids=["at the end", "in mid-string"])
def test_a_short_word_of_every_size(following):
    """With seven bytes in it, the domain byte is the last of a block."""
    hasher = Hasher(MODES, SHORT_BYTES)

    async def bench(ctx):
        for index, size in enumerate(SHORT_BYTES):
            ctx.set(hasher.select, index)
            parts = [message(SHA3_512.rate_bytes - 8 - following + size), message(following)]
            await check(ctx, hasher, SHA3_512, parts, domain=0x80 + size, stall=size % 2 / 2)

    simulate(hasher, bench)


def test_a_start_drops_the_words_that_still_wait():
    hasher = Hasher(MODES, SHORT_BYTES)

    async def bench(ctx):
        await start(ctx, hasher, SHA3_512)
        ctx.set(hasher.i.payload.data, 1)
        ctx.set(hasher.i.valid, 1)
        await ctx.tick().repeat(25)  # By now one block is being permuted, and the next is full.
        assert not ctx.get(hasher.i.ready)
        ctx.set(hasher.i.valid, 0)
        await check(ctx, hasher, SHA3_256, [message(8)])

    simulate(hasher, bench)
