"""Cores for one set and for all, at each parallelism, and what their features cost."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from meds_hw.boards.area import Resources
from meds_hw.boards.measure import core_area, core_cycles, in_parallel
from meds_hw.config import PRESETS, CoreConfig
from meds_hw.protocol import Feature
from meds_hw.schemes.meds.figures import PUBLISHED_DESIGNS
from meds_hw.schemes.meds.sets import ParameterSet

MEASURED, PUBLISHED = "measured", "published"


class Point(NamedTuple):
    """One core running one set. What the paper does not give is `None`."""

    source: str
    design: str
    set: str
    parallelism: int | None
    lut: int
    ff: int | None
    dsp: int
    bram36: float
    keygen_cycles: int | None
    sign_cycles: int
    verify_cycles: int | None


class Cost(NamedTuple):
    feature: str
    baseline: str
    parallelism: int
    before: Resources
    after: Resources


def sweep(
    sets: Sequence[ParameterSet], parallelisms: Sequence[int], seeds: int, jobs: int | None
) -> list[Point]:
    """Each set on a core of its own and on every preset that has it, then the published designs."""
    cores = {
        f"{params.name} only, p = {parallelism}": CoreConfig((params,), parallelism=parallelism)
        for params in sets
        for parallelism in parallelisms
    }
    cores |= {name: core for name, core in PRESETS.items() if core.parallelism in parallelisms}

    def measure(name: str) -> list[Point]:
        core = cores[name]
        return [
            Point(
                MEASURED,
                name,
                params.name,
                core.parallelism,
                *core_area(core),
                *core_cycles(core, params, seeds).values(),
            )
            for params in sets
            if params in core.sets
        ]

    measured = [point for points in in_parallel(measure, cores, jobs) for point in points]
    published = [
        Point(PUBLISHED, name, params.name, None, lut, None, dsp, bram36, None, cycles, None)
        for name, ((lut, dsp, bram36), sign_cycles) in PUBLISHED_DESIGNS.items()
        for params, cycles in sign_cycles.items()
        if params in sets
    ]
    order = [params.name for params in sets]
    return sorted(measured + published, key=lambda point: order.index(point.set))


def costs(
    sets: Sequence[ParameterSet], parallelisms: Sequence[int], jobs: int | None
) -> list[Cost]:
    """What all sets add to each single set, and signing and key generation to the first set."""
    steps: list[tuple[str, str, CoreConfig, CoreConfig]] = []
    for parallelism in parallelisms:
        unified = CoreConfig(parallelism=parallelism)
        for params in sets:
            single = replace(unified, sets=(params,))
            steps.append(("both primes, all sets", f"{params.name} only", single, unified))
        whole = replace(unified, sets=(sets[0],))
        verifier = replace(whole, features=Feature.VERIFY)
        signer = replace(whole, features=Feature.VERIFY | Feature.SIGN)
        steps.append(("signing", f"{sets[0].name}, verify only", verifier, signer))
        steps.append(("key generation", f"{sets[0].name}, sign and verify", signer, whole))
    cores = list(dict.fromkeys(core for step in steps for core in step[2:]))
    areas = dict(zip(cores, in_parallel(core_area, cores, jobs), strict=True))
    return [
        Cost(feature, baseline, before.parallelism, areas[before], areas[after])
        for feature, baseline, before, after in steps
    ]
