# amaranth: UnusedElaboratable=no
import hashlib
import random

import pytest
from amaranth import Module

from meds_hw.gateware.keccak.jobs import Jobs
from meds_hw.gateware.keccak.long_hash import FINISH, LongHash
from meds_hw.gateware.keccak.modes import SHA3_256, SHA3_512, WHOLE_STATE
from meds_hw.gateware.keccak.sponge import Sponge
from meds_hw.gateware.streams import link
from tests.harness import receive, send, simulate

HASHES = {SHA3_256: hashlib.sha3_256, SHA3_512: hashlib.sha3_512}


@pytest.mark.parametrize(
    ("mode", "chunks", "stall"),
    [
        (SHA3_512, [9, 20], 0.0),  # the first chunk leaves no word over
        (SHA3_512, [12, 14], 0.4),  # the tail ends a block
        (SHA3_256, [18, 33], 0.2),  # the tail starts one
    ],
)
def test_the_chunks_make_one_hash_with_other_hashes_between_them(mode, chunks, stall):
    m, rng = Module(), random.Random(0)
    m.submodules.sponge = sponge = Sponge(modes=[SHA3_256, WHOLE_STATE], jobs=Jobs(25))
    m.submodules.long = long = LongHash(list(HASHES), prefix=7, max_words=40)
    link(m, sponge.o, long.state)
    with m.If(long.o.valid):
        beat, text = long.o.payload, sponge.i.payload
        m.d.comb += [sponge.i.valid.eq(1), long.o.ready.eq(sponge.i.ready)]
        m.d.comb += [text.data.eq(beat.data), text.size.eq(8), text.last.eq(beat.last)]
    with m.Else():  # The empty string is on offer for the jobs between.
        m.d.comb += [sponge.i.valid.eq(long.job.ready), sponge.i.payload.last.eq(1)]
    m.d.comb += long.select.eq(list(HASHES).index(mode))
    words = [rng.getrandbits(64) for _ in range(sum(chunks))]
    result = sponge.o.signature.create(path=("result",))
    link(m, sponge.o, result)

    async def digest(ctx, count):
        beats = await receive(ctx, result, count)
        return b"".join(beat.data.to_bytes(8, "little") for beat in beats)

    async def owner(ctx):
        for count in chunks:
            await send(ctx, long.job, [count])
            await send(ctx, sponge.job, [{"mode": 1, "words": 25}])
            await ctx.tick().until(long.job.ready)
            await send(ctx, sponge.job, [{"mode": 0, "words": 4}])
            assert await digest(ctx, 4) == hashlib.sha3_256().digest()
        await send(ctx, long.job, [FINISH])
        await send(ctx, sponge.job, [{"mode": 1, "words": 4}])
        text = b"\x07" + b"".join(word.to_bytes(8, "little") for word in words)
        assert await digest(ctx, 4) == HASHES[mode](text).digest()[:32]

    async def source(ctx):
        await send(ctx, long.i, words, stall=stall)

    simulate(m, owner, source, limit=2000)


@pytest.mark.parametrize("modes", [[], [WHOLE_STATE]])
def test_it_needs_modes_that_pad(modes):
    with pytest.raises(ValueError, match="each with a suffix"):
        LongHash(modes, prefix=0, max_words=40)
