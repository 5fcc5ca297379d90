import numpy as np
import pytest

from meds_hw.gateware.field.field import Field
from meds_hw.gateware.meds.codes import Codes
from meds_hw.model.meds.codes import systematic_code
from tests.harness import pairs, send, simulate

FIELD = Field((4093,))


def random_code(rng, n, public):
    """A code, and the rows that a load brings."""
    code = systematic_code(rng.integers(2, 4093, (n, n - 1, n)))
    if not public:
        return code, code[:, 1:].reshape(-1, n)
    code[0] = np.eye(n)
    code[1, :-1] = np.eye(n, k=1)[:-1]
    return code, np.concatenate([code[1, -1:], code[2:, 1:].reshape(-1, n)])


def tiles(code):
    n = len(code)
    return code.reshape(n // 2, 2, n * n // 2, 2).swapaxes(1, 2).reshape(-1, 2, 2).tolist()


@pytest.mark.parametrize("n, stall, first", [(4, 0.5, 3), (6, 0.0, 4040)])
def test_loads_codes_and_fills_in_their_fixed_entries(n, stall, first):
    size, rng = n**3 // 4, np.random.default_rng(n)
    block = Codes(FIELD, 6, first + 3 * size)
    # The middle one comes last, so that a write past either of its ends shows.
    loads = [(0, 1), (2, 0), (1, 1)]
    codes = {index: random_code(rng, n, public) for index, public in loads}
    expected = [tile for index in range(3) for tile in tiles(codes[index][0])]

    async def supply(ctx):
        rows = np.concatenate([codes[index][1] for index, _ in loads])
        await send(ctx, block.i, pairs(rows), stall=stall)

    async def check(ctx):
        ctx.set(block.n, n)
        await ctx.tick()
        for index, public in loads:
            await send(ctx, block.load, [{"base": first + index * size, "public": public}])
            cycles = 0
            while not ctx.get(block.load.ready):
                await ctx.tick()
                cycles += 1
            assert stall or cycles == n**3 // 2
            assert not ctx.get(block.i.ready)

        seen = []
        for step in range(3 * size + block.latency):
            seen.append([ctx.get(port.data) for port in (block.read, block.spare)])
            ctx.set(block.read.addr, first + step % (3 * size))
            ctx.set(block.spare.addr, first + ~step % (3 * size))
            await ctx.tick()
        read, spare = np.array(seen[block.latency :]).swapaxes(0, 1).tolist()
        assert read == expected
        assert spare == expected[::-1]

    simulate(block, supply, check)
