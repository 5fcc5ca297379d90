"""Cores for one set and for several, at each parallelism, beside the published designs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from meds_hw.boards.measure import core_area, core_cycles, in_parallel
from meds_hw.config import CoreConfig, presets
from meds_hw.protocol import SchemeKind
from meds_hw.schemes.description import SchemeSet

MEASURED, PUBLISHED = "measured", "published"
CUSTOM = "custom"


class DesignSpace(NamedTuple):
    whole: CoreConfig[Any]
    """The core that those for a single set are compared with. All have its operations."""
    sets: Sequence[SchemeSet]
    parallelisms: Sequence[int]


class Point(NamedTuple):
    """One core running one set. What a paper does not give is `None`."""

    source: str
    design: str
    set: str
    parallelism: int | None
    lut: int
    ff: int | None
    dsp: int
    bram36: float
    cycles: Mapping[str, float]
    """By operation."""

    def columns(self, kind: SchemeKind) -> dict[str, Any]:
        """With a column for each operation of this kind of scheme."""
        names = (str(operation.name).lower() for operation in kind.operations)
        columns = self._asdict() | {f"{name}_cycles": self.cycles.get(name) for name in names}
        del columns["cycles"]
        return columns


def single_set_cores(space: DesignSpace) -> dict[str, CoreConfig[Any]]:
    return {
        f"{params.name} only, p = {parallelism}": replace(
            space.whole, sets=[params], parallelism=parallelism
        )
        for params in space.sets
        for parallelism in space.parallelisms
    }


def sweep(space: DesignSpace, seeds: int, jobs: int | None) -> list[Point]:
    """Each set on a core of its own and on the others that have it, then the published designs."""
    cores = single_set_cores(space)
    shared = presets(space.whole.scheme)
    if space.whole not in [*shared.values(), *cores.values()]:
        shared[CUSTOM] = space.whole
    cores |= {
        name: core
        for name, core in shared.items()
        if core.parallelism in space.parallelisms and core.features == space.whole.features
        if set(core.sets) & set(space.sets)
    }

    def measure(name: str) -> list[Point]:
        core, area = cores[name], core_area(cores[name])
        return [
            Point(
                MEASURED, name, each.name, core.parallelism, *area, core_cycles(core, each, seeds)
            )
            for each in space.sets
            if each in core.sets
        ]

    measured = [point for points in in_parallel(measure, cores, jobs) for point in points]
    published = [point for params in space.sets for point in _published(params)]
    order = [params.name for params in space.sets]
    return sorted(measured + published, key=lambda point: order.index(point.set))


def _published(params: SchemeSet) -> Iterator[Point]:
    for name, ((lut, dsp, bram36), quoted) in params.scheme.figures.published_designs.items():
        if cycles := {each: by_set[params] for each, by_set in quoted.items() if params in by_set}:
            yield Point(PUBLISHED, name, params.name, None, lut, None, dsp, bram36, cycles)
