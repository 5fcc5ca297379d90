"""`meds-hw explore`: cycles against area."""

from argparse import Namespace
from pathlib import Path

from meds_hw.cli import options
from meds_hw.cli.core import SetOption, add_core

PARTS = ("sweep", "costs", "blocks")


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "explore",
        help="compare cores of every size",
        description="""\
Measure cycles by simulation and area by synthesis, beside any published design:

  sweep   each set on a core of its own and on the presets: explore.csv, explore.svg
  costs   what all sets add to one set, and each operation to a core without it
  blocks  the scheme's main blocks, one by one

It takes all of a scheme's sets and parallelisms, or those of --core, unless
--set and --parallelism list others. A core can take minutes the first time.
Results are cached, so a run that is interrupted or widened carries on.""",
        epilog="""\
examples:
  meds-hw explore --core compact --only sweep
  meds-hw explore --core mine.toml --parallelism 2 4""",
    )
    add = parser.add_argument
    add("--only", choices=PARTS, action="extend", nargs="+", help="(default: all three)")
    add("--seeds", type=options.positive, default=3, metavar="N", help="to average (default: 3)")
    add("--jobs", type=options.positive, metavar="N", help="at once (default: one per processor)")
    add("-o", "--output", type=Path, default=Path("build"), metavar="DIR", help="(default: build)")
    add("--force", action="store_true", help="overwrite even files that are yours or edited")
    options.add_json(parser)
    add_core(parser, SetOption.SWEEPS, default="all that the scheme has")


def run(args: Namespace) -> int:
    from meds_hw.cli.explore_run import run_exploration

    return run_exploration(args, args.only or PARTS)
