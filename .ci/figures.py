"""Fail if a preset's cycles or area have grown more than 2% past .ci/figures.json.

Both are deterministic. After a change that is worth its cost, or one that saves, record the new
figures with `uv run python .ci/figures.py --record`, and `--scheme NAME` for one scheme's alone.
"""

import json
import sys
from argparse import ArgumentParser
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from meds_hw.boards.measure import core_area, core_cycles, in_parallel
from meds_hw.config import presets
from meds_hw.schemes import BUILT_IN, scheme_named
from meds_hw.schemes.description import Scheme

RECORD = Path(__file__).with_suffix(".json")
TOLERANCE = 0.02

Counts = dict[str, float]
"""By the scheme's name, the preset's, and what is counted."""


def area(scheme: Scheme, preset: str) -> Counts:
    used = core_area(presets(scheme)[preset])._asdict()
    return {f"{scheme.name} {preset} {name}": count for name, count in used.items()}


def cycles(scheme: Scheme, preset: str) -> Counts:
    """One seed of each of the scheme's `tracked_sets` that the preset has, or else of all its."""
    config = presets(scheme)[preset]
    tracked = [params for params in config.sets if params in scheme.figures.tracked_sets]
    return {
        f"{scheme.name} {preset} {params.name} {operation} cycles": count
        for params in tracked or config.sets
        for operation, count in core_cycles(config, params, seeds=1).items()
    }


def measure(schemes: Iterable[Scheme]) -> Counts:
    cores = [(scheme, preset) for scheme in schemes for preset in scheme.presets]
    tasks = [partial(kind, *core) for kind in (area, cycles) for core in cores]
    return {name: n for part in in_parallel(lambda task: task(), tasks) for name, n in part.items()}


def regressions(recorded: Counts, measured: Counts) -> list[str]:
    unmatched = sorted(recorded.keys() ^ measured.keys())
    return [f"{name} is not both recorded and measured" for name in unmatched] + [
        f"{name} grew from {recorded[name]:,} to {value:,}"
        for name, value in measured.items()
        if name in recorded and value > recorded[name] * (1 + TOLERANCE)
    ]


def main(argv: list[str]) -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="replace the recorded figures")
    parser.add_argument("--scheme", type=scheme_named, help="(default: all that are built in)")
    args = parser.parse_args(argv)
    measured = measure([args.scheme] if args.scheme else map(scheme_named, BUILT_IN))
    recorded = json.loads(RECORD.read_text())
    others = {
        name: recorded.pop(name)
        for name in list(recorded)
        if args.scheme and name.split()[0] != args.scheme.name
    }
    if args.record:
        RECORD.write_text(json.dumps(others | measured, indent=2, sort_keys=True) + "\n")
        recorded = measured
    found = regressions(recorded, measured)
    print(
        "\n".join(found) or f"All {len(measured)} figures are within {TOLERANCE:.0%} of the record."
    )
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
