"""The work of `meds-hw bench`, apart from its options because it is slow to import."""

from argparse import Namespace
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass
from functools import partial
from statistics import fmean
from typing import NamedTuple

from meds_hw.cli.connect import expected_cycles
from meds_hw.cli.core import chosen_core, core_name
from meds_hw.cli.pool import Job, Pool
from meds_hw.cli.report import cell, cycles_note, emit, table
from meds_hw.host import Device, bench
from meds_hw.protocol import Feature
from meds_hw.schemes.meds import figures
from meds_hw.schemes.meds.sets import ParameterSet
from meds_hw.sim import Simulator

_PIPELINED = ("keygen", "sign", "verify")
_OF_THE_CORE = ("wipe", "message")
"""These hardly depend on the set, so they get one row."""
_LABELS = {"check": "key check", "message": "message block"}


class _Sample(NamedTuple):
    params: ParameterSet
    operation: str
    cycles: float
    busy: Counter[str]


@dataclass(frozen=True)
class _Row:
    set: str | None
    operation: str
    cycles: float
    target: float | None
    met: bool | None
    floor: int | None
    published_cycles: int | None
    speedup: float | None
    busy: dict[str, float] | None
    """For each stage, its share of the cycles."""


def _measure(trial: bench.Trial, params: ParameterSet, seed: int, device: Device) -> list[_Sample]:
    def busy() -> Counter[str]:
        return Counter(device.transport.busy if isinstance(device.transport, Simulator) else {})

    device.wipe()  # The command before can shift a count by a cycle, so every trial starts alike.
    samples, before = [], busy()
    for operation, cycles in trial(device, params, seed):
        since = busy()
        since.subtract(before)
        samples.append(_Sample(params, operation, cycles, since))
        before = busy()
    return samples


def _jobs(args: Namespace, sets: tuple[ParameterSet, ...]) -> list[Job[list[_Sample]]]:
    def job(trial: bench.Trial, params: ParameterSet, seed: int, runs: int) -> Job[list[_Sample]]:
        return Job(
            partial(_measure, trial, params, seed),
            runs * expected_cycles(args, params, Feature.SIGN),
        )

    jobs = []
    for params in sets:
        jobs += [job(bench.whole_operations, params, seed, 2) for seed in range(args.seeds)]
        jobs.append(job(bench.precomputed_signing, params, 0, 1))
    if args.port is None:  # Over a port, the line sets the message rate.
        jobs.append(job(bench.message_rate, min(sets, key=figures.floor_cycles), 0, 3))
    return jobs


def _rows(args: Namespace, samples: list[_Sample]) -> list[_Row]:
    groups: defaultdict[tuple[ParameterSet | None, str], list[_Sample]] = defaultdict(list)
    for sample in sorted(samples, key=lambda sample: sample.operation in _OF_THE_CORE):
        params = None if sample.operation in _OF_THE_CORE else sample.params
        groups[params, sample.operation].append(sample)
    means = {key: fmean(sample.cycles for sample in group) for key, group in groups.items()}

    rows = []
    for (params, operation), group in groups.items():
        cycles, measured = means[params, operation], group[0].params
        target = floor = published = busy = None
        if args.port is None:
            target = figures.target(
                core_name(chosen_core(args)), measured, operation, means[measured, "sign"]
            )
            whole = figures.floor_cycles(measured)
            floor = {"sign": whole, "verify": whole, "message": figures.BLOCK_CYCLES}.get(operation)
            published = figures.PUBLISHED_CYCLES.get(operation, {}).get(measured)
        if args.profile and operation in _PIPELINED:
            busy = {
                stage: round(fmean(sample.busy[stage] for sample in group) / cycles, 3)
                for stage in group[0].busy
            }
        rows.append(
            _Row(
                set=params.name if params else None,
                operation=operation,
                cycles=round(cycles, 2) if operation == "message" else round(cycles),
                target=target,
                met=None if target is None else cycles <= target,
                floor=floor,
                published_cycles=published,
                speedup=round(published / cycles, 2) if published else None,
                busy=busy,
            )
        )
    return rows


def _text(rows: list[_Row]) -> str:
    header = ["set", "operation", "cycles", "target", "", "floor", "over floor"]
    lines = [
        [
            row.set or "any",
            _LABELS.get(row.operation, row.operation),
            cell(row.cycles),
            cell(row.target),
            {True: "met", False: "MISSED", None: ""}[row.met],
            cell(row.floor),
            cell(row.cycles / row.floor if row.floor else None, "{:.2f}x"),
            cell(row.published_cycles),
            cell(row.speedup, "{:.2f}x"),
        ]
        for row in rows
    ]
    text = table([*header, "published", "speed-up"], lines, left=(0, 1, 4))

    if profiles := [(row, row.busy) for row in rows if row.busy]:
        lines = [
            [str(row.set), row.operation, *(f"{share:.0%}" for share in busy.values())]
            for row, busy in profiles
        ]
        text += "\n\nThe share of the cycles in which each stage is busy:\n\n"
        text += table(["set", "operation", *profiles[0][1]], lines, left=(0, 1))
    return text


def run_benchmark(args: Namespace) -> int:
    if args.profile and args.port is not None:
        raise ValueError("--profile looks inside a simulation, so it cannot go with --port")
    with Pool(args) as pool:
        jobs = _jobs(args, pool.sets())
        results = pool.run(jobs, sum(job.cycles for job in jobs))
        rows = _rows(args, [sample for samples in results for sample in samples])
        device = pool.first.transport.description

    missed = sum(row.met is False for row in rows)
    verdict = f"Targets MISSED: {missed}." if missed else "Every target is met."
    if args.port is not None:
        verdict = "No target is judged."
    seeds = f"{args.seeds} seed{'s' * (args.seeds != 1)}"
    text = f"{_text(rows)}\n\nThe mean over {seeds} on {device}. {verdict}\n{cycles_note(args)}"
    facts = {"device": device, "seeds": args.seeds, "passed": not missed}
    emit(args, text, facts | {"results": [asdict(row) for row in rows]})
    return 1 if missed else 0
