"""What the tests of MAYO's blocks share."""

import random

from meds_hw.schemes.mayo.sets import ELEMENT_BITS
from tests.harness import send


def packed(elements):
    return sum(int(each) << ELEMENT_BITS * place for place, each in enumerate(elements))


def packed_by(size, elements):
    """Words of `size` elements each."""
    return [packed(elements[at : at + size]) for at in range(0, len(elements), size)]


async def send_with_noise(ctx, port, words, *, stall, seed):
    """As `send`, but the payload is random whenever it is not on offer, as the rules allow."""
    rng = random.Random(seed)
    for word in words:
        while rng.random() < stall:
            ctx.set(port.payload, rng.getrandbits(len(port.payload)))
            await ctx.tick()
        await send(ctx, port, [word])
