"""`meds-hw synth`: a core's area."""

from argparse import Namespace

from meds_hw.cli import options
from meds_hw.cli.core import add_core, chosen_core, core_name
from meds_hw.cli.report import cell, emit, table


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "synth",
        help="measure a core's area",
        description="""\
Synthesise a core for Xilinx 7-series and count its LUTs (memory included),
flip-flops, DSPs and block RAMs, in total and by block. It needs no tool beyond
this package. The first run can take minutes; the result is cached.""",
        epilog="""\
examples:
  meds-hw synth --core compact --depth 3
  meds-hw synth --core mine.toml --operations verify""",
    )
    parser.add_argument(
        "--depth",
        type=options.positive,
        default=2,
        metavar="N",
        help="list the blocks this many levels down (default: %(default)s)",
    )
    options.add_json(parser)
    add_core(parser)


def run(args: Namespace) -> int:
    config = chosen_core(args)
    from meds_hw.boards.area import Resources, area_by_block
    from meds_hw.boards.synthesis import synthesise_core

    netlist, name = synthesise_core(config), core_name(config)
    total = Resources.of(netlist.cells)._asdict()
    blocks = {path: area._asdict() for path, area in area_by_block(netlist, args.depth).items()}
    target = config.scheme.figures.area_targets.get(name)
    limits = target._asdict() if target else None
    rows = [*blocks.items(), ("total", total), *([("target", limits)] if limits else [])]
    lines = [
        [label, *(cell(row.get(key), "{:,g}") for key in Resources._fields)] for label, row in rows
    ]
    facts = {"scheme": config.scheme.name, "core": name, **total, "target": limits}
    emit(args, table(["block", *Resources._fields], lines), facts | {"blocks": blocks})
    return 0
