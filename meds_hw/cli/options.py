"""Arguments that several commands take."""

import argparse
from typing import TYPE_CHECKING, TypeAlias

from meds_hw.config import PRESETS
from meds_hw.params import SEED_BYTES, STANDARD_SETS, ParameterSet, set_named

if TYPE_CHECKING:
    Subparsers: TypeAlias = argparse._SubParsersAction[argparse.ArgumentParser]
else:
    Subparsers = argparse.Action

DEFAULT_CORE = "fast"
SET_NAMES = ", ".join(params.name for params in STANDARD_SETS)


def parameter_set(text: str) -> ParameterSet:
    try:
        return set_named(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above zero")
    return int(text)


def seed(text: str) -> bytes:
    try:
        value = bytes.fromhex(text.lower().removeprefix("0x"))
    except ValueError:
        value = b""
    if len(value) != SEED_BYTES:
        raise argparse.ArgumentTypeError(f"a seed is exactly {2 * SEED_BYTES} hex digits")
    return value


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")


def add_device(parser: argparse.ArgumentParser) -> None:
    """The options that `connect.open_device` reads, and `--json`."""
    add_json(parser)
    group = parser.add_argument_group("where to run")
    where = group.add_mutually_exclusive_group()
    where.add_argument(
        "--core", choices=PRESETS, help=f"simulate this core (default: {DEFAULT_CORE})"
    )
    where.add_argument("--port", help="use the board on this serial port, such as /dev/ttyUSB1")
    group.add_argument("--baud", type=positive, help="the board's baud rate, if built for another")
    group.add_argument("--vcd", metavar="FILE", help="write the simulation's waveforms (large)")
