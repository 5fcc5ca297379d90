"""`meds-hw wipe`: clear a core."""

from argparse import Namespace

from meds_hw.cli import options
from meds_hw.cli.connect import open_device
from meds_hw.cli.report import emit


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "wipe",
        help="clear every key and all other data from a core",
        description="Clear every memory and register that held data. A resident key is gone\n"
        "afterwards, and a sealed one is gone for good.",
        epilog="example:\n  meds-hw wipe --port /dev/ttyUSB1",
    )
    options.add_device(parser)


def run(args: Namespace) -> int:
    with open_device(args) as device:
        cycles, where = device.wipe(), device.transport.description
    facts = {"operation": "wipe", "cycles": cycles, "device": where}
    emit(args, f"wiped ({cycles:,} cycles on {where})", facts)
    return 0
