"""The area that more sets and more operations add to a core."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from meds_hw.boards.area import Resources
from meds_hw.boards.explore.sweep import DesignSpace
from meds_hw.boards.measure import core_area, in_parallel
from meds_hw.config import CoreConfig
from meds_hw.protocol import Feature, feature_names

_FEATURES = {
    Feature.VERIFY: "verification",
    Feature.ENCAPSULATE: "encapsulation",
    Feature.SIGN: "signing",
    Feature.DECAPSULATE: "decapsulation",
    Feature.KEYGEN: "key generation",
    Feature.ENTROPY: "sealed keys",
}
"""In the order in which they are added."""


class Addition(NamedTuple):
    feature: str
    baseline: str
    before: CoreConfig[Any]
    after: CoreConfig[Any]


class Cost(NamedTuple):
    feature: str
    baseline: str
    parallelism: int
    before: Resources
    after: Resources


def additions(space: DesignSpace) -> list[Addition]:
    """All sets to each single set, and one operation after another to the first set."""
    scheme, found = space.whole.scheme, []
    label = scheme.figures.all_sets_label if space.whole.sets == scheme.sets else "all sets"
    for parallelism in space.parallelisms:
        whole = replace(space.whole, parallelism=parallelism)
        singles = [replace(whole, sets=[params]) for params in space.sets]
        found += [
            Addition(label, f"{single.sets[0].name} only", single, whole)
            for single in singles
            if single != whole
        ]
        found += _operations(singles[0])
    return found


def costs(steps: Sequence[Addition], jobs: int | None) -> list[Cost]:
    cores = list(dict.fromkeys(core for step in steps for core in (step.before, step.after)))
    areas = dict(zip(cores, in_parallel(core_area, cores, jobs), strict=True))
    return [
        Cost(feature, baseline, before.parallelism, areas[before], areas[after])
        for feature, baseline, before, after in steps
    ]


def _operations(core: CoreConfig[Any]) -> Iterator[Addition]:
    present, *others = (feature for feature in _FEATURES if feature in core.features)
    for feature in others:
        baseline = f"{core.sets[0].name}, {feature_names(present)}{' only' * (len(present) == 1)}"
        before, after = (replace(core, features=each) for each in (present, present | feature))
        yield Addition(_FEATURES[feature], baseline, before, after)
        present |= feature
