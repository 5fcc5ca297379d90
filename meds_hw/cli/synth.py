"""`meds-hw synth`: a core's area."""

from argparse import Namespace

from meds_hw.cli import options
from meds_hw.cli.report import emit, table
from meds_hw.config import PRESETS
from meds_hw.schemes.meds.figures import AREA_TARGETS


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "synth",
        help="measure a core's area",
        description="""\
Synthesise a core for Xilinx 7-series and count its LUTs (memory included),
flip-flops, DSPs and block RAMs, in total and by block. It needs no tool beyond
this package. The first run takes minutes; the result is cached.""",
        epilog="example:\n  meds-hw synth --core compact --depth 3",
    )
    parser.add_argument(
        "--core", choices=PRESETS, default=options.DEFAULT_CORE, help="(default: %(default)s)"
    )
    parser.add_argument(
        "--depth",
        type=options.positive,
        default=2,
        metavar="N",
        help="list the blocks this many levels down (default: %(default)s)",
    )
    options.add_json(parser)


def run(args: Namespace) -> int:
    from meds_hw.boards.area import Resources, area_by_block
    from meds_hw.boards.synthesis import synthesise_core

    netlist = synthesise_core(PRESETS[args.core])
    total, blocks = Resources.of(netlist.cells), area_by_block(netlist, args.depth)
    target = AREA_TARGETS[args.core]._asdict()
    rows = {name: area._asdict() for name, area in blocks.items()}
    facts = {"core": args.core, **total._asdict(), "target": target, "blocks": rows}
    lines = [
        [name, *(f"{row[key]:,g}" if key in row else "" for key in Resources._fields)]
        for name, row in (rows | {"total": total._asdict(), "target": target}).items()
    ]
    emit(args, table(["block", *Resources._fields], lines), facts)
    return 0
