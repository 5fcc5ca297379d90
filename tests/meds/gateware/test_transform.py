"""The transform against NumPy: small ones interpreted, the presets' compiled."""

from itertools import pairwise

import pytest

from meds_hw.config import PRESETS
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.meds.transform import CodePart
from meds_hw.schemes.meds.sets import max_n, primes
from meds_hw.sim import Design, Model
from tests.meds.gateware.transform_bench import Bench, execute, interpret, transform

FIELD = Field((11, 8191))


def everything(bench, **stalls):
    """Every kind of job, and then every kind of product."""
    yield from bench.settle()
    for kind in [CodePart.PUBLIC, CodePart.FIRST_TWO, CodePart.COMMITMENT]:
        bench.job(kind)
    yield from bench.run(**stalls)
    bench.product(keep=1, to_store=1)
    bench.product(vector=1, keep=1, to_store=1)
    bench.product(vector=1)
    bench.product()
    yield from bench.run(**stalls)


def periods(bench):
    return {later - earlier for earlier, later in pairwise(bench.ends)}


@pytest.mark.parametrize(
    ("max_n", "n", "parallelism", "prime"), [(4, 4, 2, 1), (6, 4, 4, 1), (6, 6, 2, 0), (6, 6, 4, 0)]
)
def test_every_job_and_product_under_stalls(max_n, n, parallelism, prime):
    block = transform(FIELD, max_n, parallelism)
    interpret(block, everything(Bench(block, FIELD, n, prime=prime), stall=0.3, output_stall=0.4))


def test_without_products_and_with_every_buffer_full():
    block = transform(FIELD, 4, 4, products=False)
    bench = Bench(block, FIELD, 4, prime=1)

    def script():
        yield from bench.settle()
        for _ in range(8):
            bench.job()
        yield from bench.run(output_stall=0.8)

    interpret(block, script())


@pytest.fixture(scope="module", params=PRESETS)
def preset(request):
    config = PRESETS[request.param]
    field = Field(primes(config))
    block = transform(field, max_n(config), config.parallelism)
    with Model(Design.from_component(block)) as model:
        yield config, field, block, model


@pytest.mark.slow
def test_every_size(preset):
    config, field, block, model = preset
    for n in range(4, max_n(config) + 1, 2):
        bench = Bench(block, field, n, prime=n // 2 % len(field.primes), seed=n)
        execute(model, bench.scrub())
        execute(model, everything(bench, stall=0.3, output_stall=0.5 if n % 3 else 0.1))


@pytest.mark.slow
def test_the_largest_sums(preset):
    config, field, block, model = preset
    bench = Bench(block, field, max_n(config), largest=True)
    execute(model, bench.scrub())
    execute(model, everything(bench))


@pytest.mark.slow
def test_periods(preset):
    config, field, block, model = preset
    for n in sorted({params.n for params in config.sets}):
        bench = Bench(block, field, n)
        execute(model, bench.scrub())
        execute(model, bench.settle())
        for _ in range(5):
            bench.job()
        execute(model, bench.run())
        assert periods(bench) == {(n**3 + 2 * n) // config.parallelism}
        for _ in range(5):
            bench.product()
        execute(model, bench.run())
        assert max(periods(bench)) <= n * (n + 1) // 2 + 1


@pytest.mark.slow
def test_timing_is_independent_of_the_matrices(preset):
    _, field, block, model = preset
    benches = [Bench(block, field, 14), Bench(block, field, 14, largest=True)]
    for bench in benches:
        execute(model, bench.scrub())
        execute(model, everything(bench, stall=0.3, output_stall=0.3))
    assert benches[0].trace == benches[1].trace


@pytest.mark.slow
@pytest.mark.parametrize("parallelism", [2, 4])
def test_a_scrub_at_any_time_leaves_no_trace(parallelism):
    block, states = transform(FIELD, 8, parallelism), []
    with Model(Design.from_component(block), backend="cxxrtl") as model:
        for seed, cycles in enumerate([0, 40, 333, 901, None]):
            bench = Bench(block, FIELD, 6 + seed % 2 * 2, prime=seed % 2, seed=seed)
            execute(model, everything(bench))
            for _ in range(4):
                bench.job()
            if cycles != 0:
                execute(model, bench.run(output_stall=0.5, cycles=cycles))
            model["n"], model["prime"], model["o__ready"], model["stored__ready"] = 4, 0, 0, 0
            execute(model, bench.scrub())
            states.append(model.state())
    assert {name for state in states for name in state if state[name] != states[0][name]} == set()
