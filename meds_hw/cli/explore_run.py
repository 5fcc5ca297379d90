"""The work of `meds-hw explore`, apart from its options because it is slow to import."""

import csv
import io
from argparse import Namespace
from collections.abc import Collection, Sequence
from pkgutil import resolve_name
from typing import Any

from meds_hw.boards.explore.blocks import Comparison, compare_blocks
from meds_hw.boards.explore.costs import Cost, additions, costs
from meds_hw.boards.explore.plot import plot
from meds_hw.boards.explore.sweep import DesignSpace, sweep
from meds_hw.cli.core import chosen_core, chosen_sweep
from meds_hw.cli.report import cell, emit, table
from meds_hw.outputs import OutputFolder

SPREADSHEET, IMAGE = "explore.csv", "explore.svg"


def run_exploration(args: Namespace, parts: Collection[str]) -> int:
    space = _design_space(args)
    scheme, figures = space.whole.scheme, space.whole.scheme.figures
    steps = additions(space) if "costs" in parts else []  # This may refuse, so it comes first.
    text: list[str] = []
    facts: dict[str, Any] = {"scheme": scheme.name}
    if "sweep" in parts:
        facts["sweep"], facts["files"] = rows, files = _sweep(args, space)
        text += [_sweep_table(rows), f"Wrote {' and '.join(files)}"]
    if "costs" in parts:
        facts["costs"] = _plain(found := costs(steps, args.jobs))
        text.append(_costs_table(found) if found else "One set and one operation leave no costs.")
    if "blocks" in parts and figures.compared_blocks:
        blocks = resolve_name(figures.compared_blocks)
        facts["blocks"] = _plain(comparisons := compare_blocks(blocks, args.jobs))
        text += filter(None, [_blocks_table(comparisons), blocks.note])
    elif "blocks" in parts:
        facts["blocks"] = []
        text.append(f"{scheme.title} has no published blocks to compare with.")
    theirs = ", the published ones from Vivado" * bool(figures.published_designs)
    emit(args, "\n\n".join([*text, f"Our areas come from Yosys{theirs}."]), facts)
    return 0


def _design_space(args: Namespace) -> DesignSpace:
    scheme, sets, parallelisms, _ = chosen_sweep(args)
    unswept = Namespace(**vars(args) | {"scheme": scheme.name, "sets": None, "parallelism": None})
    return DesignSpace(chosen_core(unswept), sets, parallelisms)


def _sweep(args: Namespace, space: DesignSpace) -> tuple[list[dict[str, Any]], list[str]]:
    """The spreadsheet's rows, and the files that were written."""
    folder = OutputFolder(args.output, force=args.force)
    folder.check([SPREADSHEET, IMAGE])
    points = sweep(space, args.seeds, args.jobs)
    rows = [point.columns(space.whole.scheme.kind) for point in points]
    csv.writer(spreadsheet := io.StringIO()).writerows([rows[0], *(row.values() for row in rows)])
    files = folder.write({SPREADSHEET: spreadsheet.getvalue(), IMAGE: plot(points, space)})
    return rows, [str(file) for file in files]


def _plain(value: Any) -> Any:
    """Named tuples as dictionaries, for JSON."""
    if hasattr(value, "_asdict"):
        return {name: _plain(member) for name, member in value._asdict().items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value


def _sweep_table(rows: Sequence[dict[str, Any]]) -> str:
    names = ["set", "design", "source"]
    numbers = [key for key in rows[0] if key not in (*names, "parallelism")]
    lines = [[*(row[key] for key in names), *(cell(row[key]) for key in numbers)] for row in rows]
    header = [*names, *(key.removesuffix("_cycles") for key in numbers)]
    return table(header, lines, left=range(len(names)))


def _costs_table(costs: Sequence[Cost]) -> str:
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


def _blocks_table(comparisons: Sequence[Comparison]) -> str:
    def figures(lut: int, dsp: int, cycles: Sequence[int]) -> list[str]:
        return [cell(lut), cell(dsp), " / ".join(map(cell, cycles))]

    rows = [
        [ours, *figures(area.lut, area.dsp, cycles), theirs, *figures(*published[:3])]
        for ours, area, cycles, theirs, published in comparisons
    ]
    columns = ["lut", "dsp", "cycles"]
    return table(["our block", *columns, "published", *columns], rows, left=(0, 4))
