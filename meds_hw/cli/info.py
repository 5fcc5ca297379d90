"""`meds-hw info`: what a core can do."""

from argparse import Namespace

from meds_hw.cli import options
from meds_hw.cli.connect import open_device
from meds_hw.cli.report import emit
from meds_hw.protocol import Feature, Resident

_USE_SECRET_KEYS = Feature.SIGN | Feature.DECAPSULATE
_RESIDENT = {
    Resident.UNKNOWN: "unknown (this bitstream does not say)",
    Resident.NONE: "none",
    Resident.PUBLIC: "a public key",
    Resident.SECRET: "a secret key",
    Resident.TRANSIENT: "a transient secret key",
    Resident.SEALED: "a sealed secret key",
}


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "info",
        help="describe a core",
        description="Ask a core for its protocol version, scheme, parameter sets, operations and\n"
        "clock, and for the kind and the set of its resident key.",
        epilog="example:\n  meds-hw info --port /dev/ttyUSB1",
    )
    options.add_device(parser)


def run(args: Namespace) -> int:
    with open_device(args) as device:
        info, transport = device.info(), device.transport
    features = [str(feature.name).lower() for feature in info.features]
    clock = f"{transport.clock_hz / 1e6:g} MHz" if transport.clock_hz else "none (cycles only)"
    resident = _RESIDENT[info.resident] + (f" of {info.resident_set}" if info.resident_set else "")
    lines = {
        "device": transport.description,
        "protocol": f"version {info.version}",
        "scheme": info.scheme.title if info.scheme else "one that this host does not know",
        "sets": ", ".join(info.set_names),
        "features": ", ".join(features),
        "parallelism": info.parallelism,
        "clock": clock,
        "resident key": resident,
    }
    if info.scheme and info.scheme.checks_keys and info.features & _USE_SECRET_KEYS:
        lines["key check"] = "by the core" if info.checks_keys else "by the host"
    facts = {
        "device": transport.description,
        "version": info.version,
        "scheme": info.scheme.name if info.scheme else None,
        "sets": info.set_names,
        "features": features,
        "parallelism": info.parallelism,
        "clock_hz": transport.clock_hz,
        "resident": info.resident.name.lower(),
        "resident_set": info.resident_set,
        "checks_keys": info.checks_keys,
    }
    emit(args, "\n".join(f"{name:14}{value}" for name, value in lines.items()), facts)
    return 0
