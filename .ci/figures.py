"""Fail if a preset's cycles or area have grown more than 2% past .ci/figures.json.

Both are deterministic. After a change that is worth its cost, or one that saves, record the new
figures with `uv run python .ci/figures.py --record`.
"""

import json
import sys
from argparse import ArgumentParser
from functools import partial
from pathlib import Path

from meds_hw.boards.measure import core_area, core_cycles, in_parallel
from meds_hw.config import PRESETS

RECORD = Path(__file__).with_suffix(".json")
TOLERANCE = 0.02

Figures = dict[str, float]


def area(core: str) -> Figures:
    return {f"{core} {name}": used for name, used in core_area(PRESETS[core])._asdict().items()}


def cycles(core: str) -> Figures:
    """One seed of the set with the fewest rounds, for each size of matrix."""
    by_rounds = sorted(PRESETS[core].sets, key=lambda params: -params.t)
    return {
        f"{core} {params.name} {operation} cycles": count
        for params in {params.n: params for params in by_rounds}.values()
        for operation, count in core_cycles(PRESETS[core], params, seeds=1).items()
    }


def measure() -> Figures:
    tasks = [partial(kind, core) for kind in (area, cycles) for core in PRESETS]
    parts = in_parallel(lambda task: task(), tasks)
    return dict(sorted(item for part in parts for item in part.items()))


def regressions(recorded: Figures, measured: Figures) -> list[str]:
    unmatched = sorted(recorded.keys() ^ measured.keys())
    return [f"{name} is not both recorded and measured" for name in unmatched] + [
        f"{name} grew from {recorded[name]:,} to {value:,}"
        for name, value in measured.items()
        if name in recorded and value > recorded[name] * (1 + TOLERANCE)
    ]


def main(argv: list[str]) -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="replace the recorded figures")
    record = parser.parse_args(argv).record
    measured = measure()
    if record:
        RECORD.write_text(json.dumps(measured, indent=2) + "\n")
    found = regressions(json.loads(RECORD.read_text()), measured)
    print(
        "\n".join(found) or f"All {len(measured)} figures are within {TOLERANCE:.0%} of the record."
    )
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
