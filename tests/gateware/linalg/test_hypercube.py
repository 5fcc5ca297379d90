# amaranth: UnusedElaboratable=no

import numpy as np
import pytest

from meds_hw.gateware.linalg.hypercube import MIN_WORDS, Cube, Hypercube
from tests.gateware.byte_strings import words
from tests.harness import send, simulate

CUBES = [Cube(3, MIN_WORDS, 251), Cube(1, 7), Cube(2, 9, 131)]


@pytest.mark.parametrize("cubes", [CUBES[:2], CUBES[2:]], ids=["two fields", "another prime"])
def test_vectors_back_to_back_make_the_rows(cubes):
    block, rng = Hypercube(cubes), np.random.default_rng(1)

    async def row_of(ctx, row, size):
        ctx.set(block.read.en, 1)
        ctx.set(block.read.row, row)
        read = []
        for position in range(size + block.latency):
            ctx.set(block.read.position, position)
            read.append(ctx.get(block.read.byte))
            await ctx.tick()
        return read[block.latency :]

    async def bench(ctx):
        for index, cube in enumerate(cubes):
            ctx.set(block.select, index)
            await ctx.tick()
            shape = (1 << cube.dimensions, 8 * cube.words)
            vectors = rng.integers(cube.prime or 256, size=shape, dtype=np.uint8)
            await send(ctx, block.job, [{"skips": 1, "skipped": 1}])
            for vector in vectors:
                beats = [{"data": word} for word in words(vector.tobytes())]
                beats[-1]["last"] = 1
                await send(ctx, block.i, beats)
            await ctx.tick().until(block.job.ready)

            vectors[1] = 0
            for row in range(cube.dimensions + 1):
                terms = np.vstack([vectors[:z] for z in range(1 << row, shape[0] + 1, 2 << row)])
                expected = terms.sum(0) % cube.prime if cube.prime else np.bitwise_xor.reduce(terms)
                assert await row_of(ctx, row, shape[1]) == expected.tolist()

    simulate(block, bench)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: Cube(0, MIN_WORDS), "a dimension"),
        (lambda: Cube(3, MIN_WORDS - 1), "words or more"),
        (lambda: Cube(3, MIN_WORDS, 127), "eight bits"),
        (lambda: Hypercube([]), "at least one cube"),
        (lambda: Hypercube(CUBES), "at most one prime"),
    ],
)
def test_what_cannot_be_built_is_refused(make, reason):
    with pytest.raises(ValueError, match=reason):
        make()
