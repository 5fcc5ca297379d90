# amaranth: UnusedElaboratable=no

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meds_hw.gateware.field.field import Field
from meds_hw.gateware.linalg.systemizer import LANES, Systemizer
from meds_hw.gateware.shell.engine import Engine
from meds_hw.gateware.storage.scrub import SCRUB_DEPTH
from meds_hw.model import linalg
from meds_hw.sim import Design, Model
from tests.harness import pairs, receive, send, simulate

BUILDS = [
    pytest.param(lanes, inverse, id=f"{lanes}-{'inverse' if inverse else 'rank'}")
    for lanes in (4, 8)
    for inverse in (True, False)
]


def awkward_matrices(n, q, seed=0):
    """Invertible and singular ones, with zeros wherever a pivot might be expected."""
    rng = np.random.default_rng(seed)

    def dense():
        return rng.integers(q, size=(n, n))

    monomial = np.diag(rng.integers(1, q, size=n))[rng.permutation(n)]
    last_row_dependent, first_row_zero = dense(), dense()
    last_row_dependent[-1] = rng.integers(q, size=n - 1) @ last_row_dependent[:-1] % q
    first_row_zero[0] = 0
    sparse = (monomial + dense() * (rng.random((n, n)) < 2 / n)) % q
    return [dense(), last_row_dependent, sparse, first_row_zero, monomial]


async def select_size(ctx, block, n, prime):
    ctx.set(block.n, n)
    ctx.set(block.prime, prime)
    await ctx.tick().repeat(2)


async def expect(ctx, block, matrix, q, stall=0.0):
    """Take the answer to `matrix`, and compare it with the model's."""
    inverse = linalg.inverse(matrix, q)
    assert await receive(ctx, block.verdict, 1, stall=stall) == [inverse is None]
    if hasattr(block, "o"):
        answer = await receive(ctx, block.o, matrix.size // 2, stall=stall)
        if inverse is not None:
            assert [list(pair) for pair in answer] == pairs(inverse)


def check(block, matrices, q, prime=0, stall=0.0):
    """Run the matrices back to back. Give each one's handshake signals, cycle by cycle."""
    n, traces = len(matrices[0]), [[]]
    ports = [block.i, block.verdict] + ([block.o] if hasattr(block, "o") else [])
    watched = [block.busy] + [signal for port in ports for signal in (port.valid, port.ready)]

    async def source(ctx):
        await select_size(ctx, block, n, prime)
        await send(ctx, block.i, [pair for x in matrices for pair in pairs(x)], stall=stall)

    async def sink(ctx):
        for matrix in matrices:
            await expect(ctx, block, matrix, q, stall)

    async def record(ctx):
        async for _, _, busy, offered, ready, *others in ctx.tick().sample(*watched):
            if offered and not busy:
                traces.append([])
            elif not busy and len(traces) > len(matrices):
                return
            traces[-1].append((busy, ready, *others[::2]))

    simulate(block, source, sink, record, limit=60_000)
    return traces[1:]


@pytest.mark.parametrize(("lanes", "inverse"), BUILDS)
@pytest.mark.parametrize(("n", "max_n"), [(4, 4), (6, 10)])
def test_zero_pivots_under_stalls(lanes, inverse, n, max_n):
    check(Systemizer(Field((11,)), max_n, lanes, inverse), awkward_matrices(n, 11), 11, stall=0.6)


@pytest.mark.parametrize(("lanes", "inverse"), BUILDS)
def test_timing_is_the_same_for_all_matrices(lanes, inverse):
    n, q = 10, 13
    matrices = awkward_matrices(n, q)
    assert {linalg.is_singular(matrix, q) for matrix in matrices} == {False, True}
    first, *others = check(Systemizer(Field((q,)), n, lanes, inverse), matrices, q)
    assert all(trace == first for trace in others)
    ready = [ready for _, ready, *_ in first]
    assert ready == [1] * (n * n // 2) + [0] * (len(ready) - n * n // 2)


PERIODS = {8: {14: 690, 22: 2100, 30: 4700}, 4: {14: 1380, 22: 5300, 30: 13500}}
"""By lanes and n, the cycles from matrix to matrix that keep up with the rest of a round."""


@pytest.mark.parametrize(("lanes", "inverse"), BUILDS)
@pytest.mark.parametrize(
    ("n", "q"),
    [
        (14, 4093),
        pytest.param(22, 4093, marks=pytest.mark.slow),
        pytest.param(30, 2039, marks=pytest.mark.slow),
    ],
)
def test_real_sizes_keep_their_period(lanes, inverse, n, q):
    field = Field((4093, 2039))
    block = Systemizer(field, 30, lanes, inverse)
    (trace,) = check(block, awkward_matrices(n, q)[:1], q, field.primes.index(q))
    print(f"{len(trace)} cycles")
    assert len(trace) <= PERIODS[lanes][n]


@pytest.mark.slow
@settings(max_examples=20)
@given(
    n=st.integers(2, 9).map(lambda half: 2 * half),
    spare=st.sampled_from([0, 2, 14]),
    lanes=st.sampled_from(LANES),
    inverse=st.booleans(),
    q=st.sampled_from([11, 17, 257, 8191]),
    stall=st.sampled_from([0.0, 0.3, 0.8]),
)
def test_any_build(n, spare, lanes, inverse, q, stall):
    block = Systemizer(Field((13, q)), n + spare, lanes, inverse)
    check(block, awkward_matrices(n, q)[1:3], q, 1, stall)


@pytest.mark.parametrize("inverse", [True, False])
def test_size_and_prime_change_between_matrices(inverse):
    field = Field((13, 8191))
    block = Systemizer(field, 6, 4, inverse)

    async def testbench(ctx):
        for n, prime in [(6, 1), (4, 0), (4, 1), (6, 0)]:
            q = field.primes[prime]
            matrix = (q - 1 - np.eye(n, dtype=np.int64)[::-1]) % q  # Near the largest products.
            await select_size(ctx, block, n, prime)
            await send(ctx, block.i, pairs(matrix))
            await expect(ctx, block, matrix, q)
            await ctx.tick().until(~block.busy)

    simulate(block, testbench)


@pytest.mark.slow
@pytest.mark.parametrize(("lanes", "inverse"), BUILDS)
def test_a_scrub_leaves_nothing_behind(lanes, inverse):
    n, q = 10, 4093
    design = Design.from_component(Systemizer(Field((q, 2039)), n, lanes, inverse))

    def states(seed, cycles):
        """The state after so many cycles of random matrices, and after a scrub then."""
        rng, model = np.random.default_rng(seed), Model(design, backend="cxxrtl")
        model["n"], model["verdict__ready"] = n, 1
        model.tick(2)
        for cycle in range(cycles):
            low, high = map(int, rng.integers(q, size=2))
            model["i__valid"], model["i__payload"] = 1, high << 12 | low
            if inverse:
                model["o__ready"] = cycle % 3 == 0
            model.tick()
        model["i__valid"] = model["i__payload"] = 0
        if inverse:
            model["o__ready"] = 0
        before = model.state()

        model["rst"] = model["scrub__active"] = 1
        for address in range(SCRUB_DEPTH):
            model["scrub__address"] = address
            model.tick()
        model.tick(Engine.flush_cycles)
        return before, model.state()

    fresh, scrubbed = states(0, 0)
    for seed, cycles in enumerate([30, 150, 330, 450, 1000]):
        before, after = states(seed, cycles)
        assert before != fresh
        assert after == scrubbed


@pytest.mark.parametrize(
    ("max_n", "lanes", "reason"),
    [(2, 4, "max_n"), (15, 4, "even"), (34, 4, "32"), (14, 6, "lanes")],
)
def test_unsupported_builds_are_refused(max_n, lanes, reason):
    with pytest.raises(ValueError, match=reason):
        Systemizer(Field((13,)), max_n, lanes, True)
