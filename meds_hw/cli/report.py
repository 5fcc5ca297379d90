"""What commands print: results on standard output, progress on standard error."""

import json
import sys
from argparse import Namespace
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING

from meds_hw.host import Device
from meds_hw.host.results import Result

if TYPE_CHECKING:
    from tqdm import tqdm


def emit(args: Namespace, text: str, facts: Mapping[str, object], *, aside: bool = False) -> None:
    """Print `text`, or `facts` with --json. `aside` says that standard output carries data."""
    print(json.dumps(facts) if args.json else text, file=sys.stderr if aside else sys.stdout)


def emit_result(
    args: Namespace,
    device: Device,
    result: Result,
    text: str,
    facts: Mapping[str, object],
    *,
    aside: bool = False,
) -> None:
    """Report one operation, with its set, its cycles and where it ran."""
    name, where = result.params.name, device.transport.description
    common = {"operation": args.command, "set": name, "cycles": result.cycles, "device": where}
    text = f"{text} ({name}, {result.cycles:,} cycles on {where})"
    emit(args, text, {**common, **facts}, aside=aside)


def cell(value: float | None, template: str = "{:,}") -> str:
    return "" if value is None else template.format(value)


def table(
    header: Sequence[str], rows: Sequence[Sequence[str]], left: Collection[int] = (0,)
) -> str:
    """Aligned columns under a ruled header: those in `left` to the left, the rest to the right."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if column in left else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(line, widths, strict=True))
        ).rstrip()
        for line in lines
    )


def cycle_bar(label: str, total: int | None) -> "tqdm":
    """A progress bar that shows only on a terminal, and only once the work has taken a second."""
    from tqdm import tqdm

    return tqdm(
        desc=label, total=total, unit=" cycles", unit_scale=True, delay=1, leave=False, disable=None
    )
