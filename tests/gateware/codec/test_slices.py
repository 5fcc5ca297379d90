# amaranth: UnusedElaboratable=no

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meds_hw.gateware.codec.slices import Prefix, Suffix, groups
from tests.gateware.groups import grouped, plain
from tests.harness import receive, send, simulate

WIDTH, VECTORS, SETTLING = 5, 4, 4
SPANS = [(0, 5), (0, 16), (3, 7), (3, 11), (3, 12), (8, 9), (12, 32), (15, 17), (16, 24)]
some_spans = st.lists(
    st.tuples(st.integers(0, 20), st.integers(1, 20)).map(lambda two: (two[0], sum(two))),
    min_size=1,
    max_size=3,
)


def run(block, select, inputs, expected, stall):
    """Gives the cycles from the first group in to the last out."""

    def sender(port, payloads, seed):
        async def testbench(ctx):
            ctx.set(block.select, select)
            await ctx.tick().repeat(SETTLING)
            await send(ctx, port, payloads, stall=stall, seed=seed)

        return testbench

    async def receiver(ctx):
        assert plain(await receive(ctx, block.o, len(expected), stall=stall)) == expected

    senders = [sender(*each, seed) for seed, each in enumerate(inputs, 2)]
    return simulate(block, receiver, *senders, limit=1000) - SETTLING


def noise(rng, count):
    return [rng.randrange(1, 1 << WIDTH) for _ in range(count)]


def check_suffix(spans, select, stall, **options):
    (start, length), rng = spans[select], random.Random(select)
    block, sent, expected = Suffix(WIDTH, spans, **options), [], []
    for _ in range(VECTORS):
        with_surplus = noise(rng, 8 * groups(length))
        sent += grouped(with_surplus)
        expected += grouped(with_surplus[start:][: 8 * groups(length - start)])
    return run(block, select, [(block.i, sent)], expected, stall) - len(sent)


def check_prefix(spans, select, stall):
    (start, length), rng = spans[select], random.Random(select)
    block, heads, tails, expected = Prefix(WIDTH, spans), [], [], []
    for _ in range(VECTORS):
        vector = noise(rng, length)
        heads += grouped(vector[:start], lambda: 7)
        tails += grouped(vector[start:], lambda: 9)
        expected += grouped(vector, lambda: 0 if start else 9)
    inputs = [(block.head, heads), (block.i, tails)]
    return run(block, select, inputs, expected, stall) - len(expected)


@pytest.mark.parametrize("check", [check_suffix, check_prefix])
@pytest.mark.parametrize("select", range(len(SPANS)), ids=list(map(str, SPANS)))
def test_at_most_one_idle_cycle_per_vector(check, select):
    assert check(SPANS, select, stall=0) <= VECTORS + 1


@settings(max_examples=20)
@given(some_spans, st.booleans())
def test_any_suffix_with_stalls(spans, buffered):
    check_suffix(spans, len(spans) - 1, 0.4, buffered=buffered)


@settings(max_examples=20)
@given(some_spans)
def test_any_prefix_with_stalls(spans):
    check_prefix(spans, len(spans) - 1, 0.4)


@pytest.mark.parametrize("block", [Suffix, Prefix])
@pytest.mark.parametrize("spans", [[], [(4, 4)], [(-1, 4)]])
def test_an_empty_span_is_refused(block, spans):
    with pytest.raises(ValueError, match="0 ≤ start < length"):
        block(WIDTH, spans)
