"""`meds-hw explore`: cycles against area."""

import csv
import io
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from meds_hw.cli import options
from meds_hw.cli.report import cell, emit, table
from meds_hw.config import PRESETS
from meds_hw.outputs import OutputFolder
from meds_hw.schemes.meds.sets import STANDARD_SETS

if TYPE_CHECKING:
    from meds_hw.boards.explore.blocks import Comparison
    from meds_hw.boards.explore.sweep import Cost, Point

PARTS = ("sweep", "costs", "blocks")
SPREADSHEET, IMAGE = "explore.csv", "explore.svg"


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "explore",
        help="compare cores of every size",
        description="""\
Measure cycles by simulation and area by synthesis, beside the published design:

  sweep   each set on a core of its own and on the presets: explore.csv, explore.svg
  costs   what all sets add to one set, and signing to a verify-only core
  blocks  the arithmetic, the hash and the matrix blocks, one by one

Each core takes a few minutes the first time, and the whole has 19. Results are
cached, so a run that is interrupted or widened carries on where it was.""",
        epilog="example:\n  meds-hw explore --set MEDS-13220 --only sweep",
    )
    add = parser.add_argument
    several: dict[str, Any] = {"action": "extend", "nargs": "+"}
    add("--set", type=options.parameter_set, help="(default: all six)", **several)
    add(
        "--parallelism",
        type=int,
        choices=PRESETS["fast"].scheme.parallelisms,
        help="(default: both)",
        **several,
    )
    add("--only", choices=PARTS, help="(default: all three)", **several)
    add("--seeds", type=options.positive, default=3, metavar="N", help="to average (default: 3)")
    add("--jobs", type=options.positive, metavar="N", help="at once (default: one per processor)")
    add("-o", "--output", type=Path, default=Path("build"), metavar="DIR", help="(default: build)")
    add("--force", action="store_true", help="overwrite even files that are yours or edited")
    options.add_json(parser)


def run(args: Namespace) -> int:
    from meds_hw.boards.explore import blocks, plot, sweep

    sets = list(dict.fromkeys(args.set or STANDARD_SETS))
    parallelisms = sorted(set(args.parallelism or PRESETS["fast"].scheme.parallelisms))
    parts = args.only or PARTS
    text: list[str] = []
    facts: dict[str, Any] = {}
    if "sweep" in parts:
        folder = OutputFolder(args.output, force=args.force)
        folder.check([SPREADSHEET, IMAGE])
        points = sweep.sweep(sets, parallelisms, args.seeds, args.jobs)
        csv.writer(rows := io.StringIO()).writerows([sweep.Point._fields, *points])
        files = {SPREADSHEET: rows.getvalue(), IMAGE: plot.plot(points, sets)}
        spreadsheet, image = folder.write(files)
        text += [_points_table(points), f"Wrote {spreadsheet} and {image}"]
        facts |= {"sweep": _plain(points), "files": [str(spreadsheet), str(image)]}
    if "costs" in parts:
        costs = sweep.costs(sets, parallelisms, args.jobs)
        text.append(_costs_table(costs))
        facts["costs"] = _plain(costs)
    if "blocks" in parts:
        comparisons = blocks.compare_blocks(args.jobs)
        text += [_blocks_table(comparisons), f"Three figures are for n = {blocks.SIZES}."]
        facts["blocks"] = _plain(comparisons)
    text.append("Our areas come from Yosys, the published ones from Vivado.")
    emit(args, "\n\n".join(text), facts)
    return 0


def _plain(value: Any) -> Any:
    """Named tuples as dictionaries, for JSON."""
    if hasattr(value, "_asdict"):
        return {name: _plain(member) for name, member in value._asdict().items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value


def _points_table(points: "Sequence[Point]") -> str:
    header = ["set", "design", "source", "lut", "ff", "dsp", "bram36", "keygen", "sign", "verify"]
    rows = [[p.set, p.design, p.source, *map(cell, p[4:])] for p in points]
    return table(header, rows, left=range(3))


def _costs_table(costs: "Sequence[Cost]") -> str:
    rows = [
        [
            cost.feature,
            cost.baseline,
            str(cost.parallelism),
            *(
                f"{old:,g} {new - old:+,g}"
                for old, new in zip(cost.before, cost.after, strict=True)
            ),
        ]
        for cost in costs
    ]
    return table(["cost of", "on top of", "p", "lut", "ff", "dsp", "bram36"], rows, left=range(2))


def _blocks_table(comparisons: "Sequence[Comparison]") -> str:
    def figures(lut: int, dsp: int, cycles: Sequence[int]) -> list[str]:
        return [cell(lut), cell(dsp), " / ".join(map(cell, cycles))]

    rows = [
        [ours, *figures(area.lut, area.dsp, cycles), theirs, *figures(*published[:3])]
        for ours, area, cycles, theirs, published in comparisons
    ]
    columns = ["lut", "dsp", "cycles"]
    return table(["our block", *columns, "published", *columns], rows, left=(0, 4))
