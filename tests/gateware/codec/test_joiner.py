# amaranth: UnusedElaboratable=no

import random

import pytest

from meds_hw.gateware.codec.joiner import Joiner
from tests.gateware.byte_strings import beats
from tests.harness import receive, send, simulate


def run(max_bytes, strings, stall=0.0):
    """Join `strings`, each given as the sizes of its pieces. The cycles that it takes."""
    joiner, rng = Joiner(max_bytes), random.Random(0)
    pieces, expected = [], []
    for sizes in strings:
        string = b""
        for count, size in enumerate(sizes, 1):
            data = rng.randbytes(max_bytes)
            string += data[:size]
            last = count == len(sizes)
            pieces.append({"data": int.from_bytes(data, "little"), "size": size, "last": last})
        expected += beats(string)

    async def writer(ctx):
        await send(ctx, joiner.i, pieces, stall=stall)

    async def reader(ctx):
        words = await receive(ctx, joiner.o, len(expected), stall=stall)
        assert [{name: word[name] for name in expected[0]} for word in words] == expected
        await ctx.tick()
        assert not ctx.get(joiner.o.valid)

    return simulate(joiner, writer, reader)


@pytest.mark.parametrize("stall", [0, 0.5])
@pytest.mark.parametrize("max_bytes", [8, 9])
def test_any_piece_joins_at_any_place_in_a_word(max_bytes, stall):
    cases = [(held, size) for held in range(8) for size in range(max_bytes + 1)]
    ending = [[held, size] for held, size in cases if size]
    run(max_bytes, ending + [[held, size, 3] for held, size in cases], stall)


@pytest.mark.parametrize(("size", "cycles"), [(3, 16), (8, 16), (9, 18)])
def test_it_passes_a_piece_or_a_word_per_clock(size, cycles):
    assert run(9, [[size] * 24]) - run(9, [[size] * 8]) == cycles


def test_a_string_costs_at_most_one_cycle_more():
    assert run(8, [[7, 7]] * 5) - run(8, [[7, 7]]) == 4 * 3


@pytest.mark.parametrize("max_bytes", [7, 10])
def test_other_sizes_are_refused(max_bytes):
    with pytest.raises(ValueError, match="8 or 9"):
        Joiner(max_bytes)
