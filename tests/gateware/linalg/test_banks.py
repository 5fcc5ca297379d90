# amaranth: UnusedElaboratable=no
import numpy as np
import pytest
from amaranth import Module, Signal
from hypothesis import given, settings
from hypothesis import strategies as st

from meds_hw.gateware.field.binary import GaloisField
from meds_hw.gateware.linalg.banks import BankArray, BankGeometry, LinearSystem, Solver
from meds_hw.model.binary_field import BinaryField
from meds_hw.model.binary_linalg import BinaryAlgebra
from tests.harness import receive, send, simulate

MODULI = [0b111, 0b1_0011, 0b1_0001_1101]
"""GF(4), GF(16) and GF(256), in each of which x is primitive."""


def packed(geometry, elements):
    return sum(int(each) << geometry.field.width * k for k, each in enumerate(elements))


@pytest.mark.parametrize("modulus", MODULI)
@settings(max_examples=5)
@given(st.integers(0, 2**32))
def test_any_steps_give_what_the_contract_says(modulus, seed):
    g = BankGeometry(GaloisField(modulus), banks=3, elements=6, depth=2, stripe=2)
    array, rng = BankArray(g), np.random.default_rng(seed)
    algebra = BinaryAlgebra(BinaryField(modulus, 2))
    words = np.zeros((g.depth, g.banks, g.elements), np.uint8)
    latches = [words[0].copy()] * 2  # as the next step and the one after it see them
    steps, feeds, xs, picks = [], [0] * 2, [0] * 3, [0] * 4
    for _ in range(60):
        flags = {name: rng.integers(2) for name in ("overwrites", "latches", "reuses", "marks")}
        address, bank, row = rng.integers([g.depth, g.banks, g.no_row + 1])
        scalars, feed = (rng.integers(g.field.size, size=n, dtype=np.uint8) for n in (3, 6))
        marked = np.arange(g.elements) == row
        x = feed ^ latches[0][bank] * np.uint8(flags["reuses"]) ^ marked & bool(flags["marks"])
        words[address] *= np.uint8(not flags["overwrites"])
        words[address] ^= algebra.multiply(scalars[:, None], x)
        picks.append(packed(g, latches[0][:, row]) if row < g.elements else 0)
        latches = [latches[1], words[address].copy() if flags["latches"] else latches[1]]
        numbers = flags | {"address": address, "bank": bank, "row": row}
        steps.append({k: int(v) for k, v in numbers.items()} | {"scalars": scalars.tolist()})
        feeds.append(packed(g, feed))
        xs.append(packed(g, x))

    async def owner(ctx):
        for step, feed, x, pick in zip(steps, feeds, xs, picks, strict=False):
            ctx.set(array.step, step)
            ctx.set(array.feed, feed)
            assert (ctx.get(array.word), ctx.get(array.picked.as_value())) == (x, pick)
            await ctx.tick()

    simulate(array, owner)


def solve(geometry, systems, problems, stall=0.0):
    """Run the problems, each an index, A, y and the free elements, one after another.

    Gives each x or None, and the addresses of the solver's steps, cycle by cycle.
    """
    m, g = Module(), geometry
    m.submodules.array = array = BankArray(g)
    m.submodules.solver = solver = Solver(g, systems)
    loading, feed = Signal(g.step), Signal.like(array.feed)
    m.d.sync += array.feed.eq(feed)
    m.d.comb += array.step.eq(solver.step.as_value() | loading.as_value())
    m.d.comb += [solver.word.eq(array.word), solver.picked.eq(array.picked)]
    solutions, traces = [], []

    async def load(ctx, system, columns):
        for index, column in enumerate(columns):
            # What lies beyond the rows must not matter.
            padded = np.concatenate([column, np.full(2 * g.elements, 3)])
            for half in range(g.words(system.rows)):
                bank = index % g.banks
                step = {"address": system.address(g, index) + half, "overwrites": bank == 0}
                ctx.set(loading, step | {"scalars": [int(k == bank) for k in range(g.banks)]})
                await ctx.tick()
                ctx.set(feed, packed(g, padded[half * g.elements :][: g.elements]))
        ctx.set(loading.as_value(), 0)
        await ctx.tick()
        ctx.set(feed, 0)

    async def owner(ctx):
        for index, a, y, _ in problems:
            ctx.set(solver.select, index)
            await load(ctx, systems[index], [*a.T, y])
            await send(ctx, solver.start, [0])
            traces.append([])
            while not ctx.get(solver.start.ready):
                traces[-1].append((ctx.get(solver.step.address), ctx.get(solver.free.ready)))
                await ctx.tick()
            solved = ctx.get(solver.solved)
            solutions.append(
                await receive(ctx, solver.o, len(a.T), stall=stall) if solved else None
            )
            assert not ctx.get(solver.o.valid)

    async def supplier(ctx):
        free = [int(element) for problem in problems for element in problem[3]]
        await send(ctx, solver.free, free, stall=stall)

    simulate(m, owner, supplier)
    return solutions, traces


SYSTEMS = [LinearSystem(3, 4, base=1), LinearSystem(7, 8, base=2), LinearSystem(5, 21)]


def problem(rng, geometry, index):
    """Its matrix has many zeros, so that pivots are hard to find and ranks are often low."""
    rows, columns, _ = SYSTEMS[index]
    a, y, free = (
        rng.integers(geometry.field.size, size=shape, dtype=np.uint8)
        for shape in ((rows, columns), rows, columns)
    )
    return index, a * (rng.random(a.shape) < rng.uniform(0.2, 1)), y, free


@pytest.mark.parametrize(("modulus", "banks", "stall"), [(MODULI[0], 3, 0.9), (MODULI[1], 2, 0)])
@settings(max_examples=3)
@given(st.integers(0, 2**32))
def test_the_solver_agrees_with_the_model(modulus, banks, stall, seed):
    g = BankGeometry(GaloisField(modulus), banks, elements=4, depth=32, stripe=2)
    rng, algebra = np.random.default_rng(seed), BinaryAlgebra(BinaryField(modulus, 2))
    problems = [problem(rng, g, index) for index in (0, 1, 0, 2, 1, 0)]
    expected = [algebra.solve(*each[1:]) for each in problems]
    solutions, _ = solve(g, SYSTEMS, problems, stall)
    assert solutions == [each and each.x.tolist() for each in expected]


def test_the_solver_has_one_trace_for_every_rank():
    g = BankGeometry(GaloisField(MODULI[1]), banks=3, elements=4, depth=32, stripe=2)
    _, _, y, free = problem(np.random.default_rng(0), g, 1)
    matrices = [np.eye(7, 8, dtype=np.uint8)[::-1, ::-1] * (np.arange(8) < n) for n in (0, 4, 8)]
    solutions, traces = solve(g, SYSTEMS, [(1, a, y, free) for a in matrices])
    assert solutions == [None, None, [free[0], *y]]
    assert traces[0] == traces[1] == traces[2]


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ({"banks": 1}, "at least 2 banks"),
        ({"stripe": 3}, "a stripe is a power of two"),
        ({"elements": 20}, "whole stripes of 16"),
        ({"depth": 48}, "the depth is a power of two"),
    ],
)
def test_a_geometry_that_cannot_be_built_is_refused(sizes, message):
    with pytest.raises(ValueError, match=message):
        BankGeometry(GaloisField(MODULI[1]), **{"banks": 2, "elements": 16, "depth": 8} | sizes)


@pytest.mark.parametrize(
    ("system", "message"),
    [
        (LinearSystem(33, 40), "1 to 32 rows"),
        (LinearSystem(1, 1), "at least 2 columns"),
        (LinearSystem(17, 8), "does not lie within 8 words"),
    ],
)
def test_a_system_that_does_not_fit_is_refused(system, message):
    with pytest.raises(ValueError, match=message):
        Solver(BankGeometry(GaloisField(MODULI[1]), 2, 16, 8), [system])
