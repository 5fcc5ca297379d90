"""A benchmark's samples as rows, beside what their scheme compares them with."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from meds_hw.figures import OPERATIONS, Figures
from meds_hw.host.workbench import Sample
from meds_hw.schemes.description import SchemeSet


@dataclass(frozen=True)
class BenchRow:
    """Its fields are the keys of `--json`. What does not apply is `None`."""

    scheme: str
    set: str | None
    """None for an operation that does not depend on the set."""
    operation: str
    seeds: int
    clock_mhz: float
    """What `time_speedup` and `per_second` assume."""
    cycles: float
    target: float | None
    met: bool | None
    floor: int | None
    published_cycles: float | None
    speedup: float | None
    time_speedup: float | None
    """With both designs at their own clocks."""
    clearing: int | None
    clearing_target: float | None
    clearing_met: bool | None
    period: int | None
    """The cycles from one command to the next, back to back."""
    per_second: int | None
    block_bytes: int | None
    busy: dict[str, float] | None
    """For each stage, its share of the cycles."""

    @property
    def misses(self) -> int:
        return (self.met is False) + (self.clearing_met is False)


def bench_rows(
    samples: Sequence[Sample], preset: str | None, *, compare: bool, profile: bool
) -> list[BenchRow]:
    """Only a `preset` has targets, and without `compare` there are no other figures either."""
    groups: defaultdict[SchemeSet, dict[str, list[Sample]]] = defaultdict(dict)
    for sample in samples:
        groups[sample.params].setdefault(sample.operation, []).append(sample)
    rows = []
    for params, by_operation in groups.items():
        means = {name: fmean(each.cycles for each in group) for name, group in by_operation.items()}
        figures = params.scheme.figures if compare else Figures()
        rows += [
            _row(by_operation[operation], means, figures, preset, profile)
            for operation in OPERATIONS
            if operation in by_operation
        ]
    return sorted(rows, key=lambda row: row.set is None)


def _row(
    samples: list[Sample],
    means: Mapping[str, float],
    figures: Figures,
    preset: str | None,
    profile: bool,
) -> BenchRow:
    params, operation = samples[0].params, samples[0].operation
    cycles, is_message = means[operation], operation == "message"
    clearing = _mean([sample.clearing for sample in samples])
    period = _mean([sample.period for sample in samples])
    target = clearing_target = None
    if preset:
        target = figures.target(preset, params, operation, means)
        if figures.clearing_target and period:
            clearing_target = figures.clearing_target(round(cycles))
    published = figures.published_cycles.get(operation, {}).get(params)
    mhz, their_mhz = figures.clock_mhz(preset), figures.published_mhz.get(operation, {}).get(params)
    speedup = published / cycles if published else None
    busy = {
        stage: round(fmean(sample.busy[stage] for sample in samples) / cycles, 3)
        for stage in (samples[0].busy if profile else ())
    }
    return BenchRow(
        scheme=params.scheme.name,
        set=params.name if _depends_on_the_set(params, operation) else None,
        operation=operation,
        seeds=len(samples),
        clock_mhz=mhz,
        cycles=round(cycles, 2) if is_message else round(cycles),
        target=target,
        met=_within(cycles, target),
        floor=figures.floor_cycles(params, operation),
        published_cycles=published,
        speedup=round(speedup, 2) if speedup else None,
        time_speedup=round(speedup * mhz / their_mhz, 2) if speedup and their_mhz else None,
        clearing=None if clearing is None else round(clearing),
        clearing_target=clearing_target,
        clearing_met=_within(clearing, clearing_target),
        period=round(period) if period else None,
        per_second=round(mhz * 1e6 / period) if period else None,
        block_bytes=figures.message_block_bytes(params) if is_message else None,
        busy=busy or None,
    )


def _depends_on_the_set(params: SchemeSet, operation: str) -> bool:
    if operation != "message":
        return operation != "wipe"
    scheme = params.scheme
    return len(set(map(scheme.figures.message_block_bytes, (params, *scheme.sets)))) > 1


def _mean(counts: list[int | None]) -> float | None:
    known = [count for count in counts if count is not None]
    return fmean(known) if known else None


def _within(cycles: float | None, target: float | None) -> bool | None:
    return None if cycles is None or target is None else cycles <= target
