"""A benchmark's rows as text."""

from collections.abc import Sequence

from meds_hw.cli.bench_rows import BenchRow
from meds_hw.cli.report import cell, table
from meds_hw.figures import OPERATIONS

_VERDICTS = {True: "met", False: "MISSED", None: ""}
_RATIO = "{:.2f}x"


def bench_tables(rows: Sequence[BenchRow]) -> str:
    """One core's cycles, and as far as they were measured, its clearing and its profile."""
    mhz = rows[0].clock_mhz
    sections = [_cycles(rows, mhz)]
    if cleared := [row for row in rows if row.clearing is not None]:
        sections += ["The cycles of clearing that follow, and commands back to back:"]
        sections += [_clearing(cleared, mhz)]
    if profiled := [row for row in rows if row.busy]:
        sections += ["The share of the cycles in which each stage is busy:", _profile(profiled)]
    return "\n\n".join(sections)


def _labels(row: BenchRow) -> list[str]:
    size = cell(row.block_bytes, ", {} bytes")
    return [row.set or "any", OPERATIONS[row.operation] + size]


def _cycles(rows: Sequence[BenchRow], mhz: float) -> str:
    header = ["set", "operation", "cycles", "target", "", "floor", "over floor"]
    header += ["published", "speed-up", f"in time, at {mhz:g} MHz"]
    lines = [
        [
            *_labels(row),
            cell(row.cycles),
            cell(row.target),
            _VERDICTS[row.met],
            cell(row.floor),
            cell(row.cycles / row.floor if row.floor else None, _RATIO),
            cell(row.published_cycles),
            cell(row.speedup, _RATIO),
            cell(row.time_speedup, _RATIO),
        ]
        for row in rows
    ]
    return table(header, lines, left=(0, 1, 4))


def _clearing(rows: Sequence[BenchRow], mhz: float) -> str:
    header = ["set", "operation", "clearing", "target", "", "period", f"a second, at {mhz:g} MHz"]
    lines = [
        [
            *_labels(row),
            cell(row.clearing),
            cell(row.clearing_target),
            _VERDICTS[row.clearing_met],
            cell(row.period),
            cell(row.per_second),
        ]
        for row in rows
    ]
    return table(header, lines, left=(0, 1, 4))


def _profile(rows: Sequence[BenchRow]) -> str:
    lines = [[*_labels(row), *map("{:.0%}".format, (row.busy or {}).values())] for row in rows]
    return table(["set", "operation", *(rows[0].busy or {})], lines, left=(0, 1))
