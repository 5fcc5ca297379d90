"""`meds-hw build`: a bitstream for a board."""

import warnings
from argparse import ArgumentTypeError, Namespace
from pathlib import Path

from meds_hw.boards.board import BOARDS
from meds_hw.cli import options
from meds_hw.cli.report import emit, table
from meds_hw.config import PRESETS
from meds_hw.framing import DEFAULT_BAUD


def _megahertz(text: str) -> int:
    try:
        return round(float(text) * 1e6)
    except (ValueError, OverflowError):
        raise ArgumentTypeError(f"{text!r} is not a number of MHz") from None


def _seed(text: str) -> int:
    if (seed := options.positive(text)) >= 1 << 31:
        raise ArgumentTypeError("a seed is below 2^31")
    return seed


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "build",
        help="build a bitstream for a board",
        description="""\
Synthesise, place and route a core with its serial link, and write a bitstream
if it meets setup and hold timing. This needs openXC7 on the PATH and takes half
an hour or so. With --sources-only it writes the inputs for Vivado.""",
        epilog="""\
examples:
  meds-hw build --board arty-a7-100 --program
  meds-hw kat --port /dev/ttyUSB1
  meds-hw build --board arty-a7-35 --clock-mhz 80 --seed 2""",
    )
    add = parser.add_argument
    add("--board", choices=BOARDS, required=True, type=str.lower)
    add("--core", choices=PRESETS, help="(default: compact on the arty-a7-35, else fast)")
    add("-o", "--output", type=Path, metavar="DIR", help="(default: build/BOARD)")
    add(
        "--clock-mhz",
        type=_megahertz,
        dest="clock_hz",
        metavar="MHZ",
        help="make this clock with an MMCM (default: the board's 100 MHz oscillator)",
    )
    add("--baud", type=options.positive, default=DEFAULT_BAUD, help="(default: %(default)s)")
    add("--seed", type=_seed, default=1, help="for the placement (default: %(default)s)")
    add("--chipdb", type=Path, metavar="FILE", help="nextpnr's database, if it cannot find it")
    then = parser.add_mutually_exclusive_group().add_argument
    then("--program", action="store_true", help="then load it into the FPGA with openFPGALoader")
    then("--sources-only", action="store_true", help="only write Verilog, XDC and a Vivado script")
    options.add_json(parser)


def run(args: Namespace) -> int:
    from amaranth.hdl import UnusedElaboratable

    from meds_hw.boards import flow, toolchain

    # A clock or a baud rate that is refused leaves the top half made.
    warnings.simplefilter("ignore", UnusedElaboratable)
    board = BOARDS[args.board]
    core = args.core or board.core
    clock_hz = board.oscillator_hz if args.clock_hz is None else args.clock_hz
    target = flow.Target(board, PRESETS[core], clock_hz, args.baud)
    directory = args.output or Path("build", args.board)
    facts = {"board": args.board, "part": board.part, "core": core, "clock_mhz": clock_hz / 1e6}
    if args.sources_only:
        files = [str(file) for file in flow.write_sources(target, directory)]
        emit(args, f"Wrote {', '.join(files)}", facts | {"files": files})
        return 0

    tools = toolchain.Toolchain.find(board, args.chipdb)
    if args.program:
        toolchain.find_loader()
    routed = flow.build(target, tools, directory, args.seed)
    usage = zip(routed.area._fields, routed.area, board.device.capacity, strict=True)
    rows = [[name, f"{used:,g}", f"{has:,}", f"{used / has:.0%}"] for name, used, has in usage]
    lines = [
        table(["resource", "used", board.device.name, "share"], rows),
        f"\nTiming is met at {clock_hz / 1e6:g} MHz: the routed design allows {routed.mhz:.1f} MHz,"
        f" with {routed.hold_slack_ns:.3f} ns of hold slack.",
        f"Wrote {routed.bitstream}",
    ]
    facts |= routed.area._asdict() | {"seed": args.seed, "bitstream": str(routed.bitstream)}
    facts |= {"routed_mhz": round(routed.mhz, 2), "hold_slack_ns": routed.hold_slack_ns}
    emit(args, "\n".join(lines), facts)
    if args.program:
        toolchain.program(board, routed.bitstream)
    return 0
