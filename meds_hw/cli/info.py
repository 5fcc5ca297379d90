"""`meds-hw info`: what a core can do."""

from argparse import Namespace

from meds_hw.cli import options
from meds_hw.cli.connect import open_device
from meds_hw.cli.report import emit


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "info",
        help="describe a core",
        description="Ask a core for its protocol version, parameter sets, operations and clock.",
        epilog="example:\n  meds-hw info --port /dev/ttyUSB1",
    )
    options.add_device(parser)


def run(args: Namespace) -> int:
    with open_device(args) as device:
        info, transport = device.info(), device.transport
    features = [str(feature.name).lower() for feature in info.features]
    clock = f"{transport.clock_hz / 1e6:g} MHz" if transport.clock_hz else "none (cycles only)"
    lines = {
        "device": transport.description,
        "protocol": f"version {info.version}",
        "sets": ", ".join(info.set_names),
        "features": ", ".join(features),
        "parallelism": info.parallelism,
        "clock": clock,
    }
    facts = {
        "device": transport.description,
        "version": info.version,
        "sets": info.set_names,
        "features": features,
        "parallelism": info.parallelism,
        "clock_hz": transport.clock_hz,
    }
    emit(args, "\n".join(f"{name:13}{value}" for name, value in lines.items()), facts)
    return 0
