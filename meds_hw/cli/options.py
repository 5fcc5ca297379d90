"""Arguments that several commands take."""

import argparse
import re
from typing import TYPE_CHECKING, TypeAlias

from meds_hw.cli.core import SetOption, add_core
from meds_hw.params import set_named
from meds_hw.protocol import PacketField
from meds_hw.schemes.meds.sets import SEED_BYTES, STANDARD_SETS, ParameterSet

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


def cycle_window(text: str) -> tuple[int, int | None]:
    """START:STOP, of which either may be left out."""
    if not (match := re.fullmatch(r"(\d{0,18}):(\d{0,18})", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a window such as 5000:6000 or 5000:")
    return int(match[1] or 0), int(match[2]) if match[2] else None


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
    add_core(parser, SetOption.RUNS)
    group = parser.add_argument_group("a board instead of a simulation")
    group.add_argument("--port", help="use the board on this serial port, such as /dev/ttyUSB1")
    group.add_argument("--baud", type=positive, help="the board's baud rate, if built for another")
    add = parser.add_argument_group("waveforms of a simulation").add_argument
    add("--vcd", metavar="FILE", help="write them here; they show every key and seed")
    add("--vcd-cycles", type=cycle_window, metavar="START:STOP", help="only these (default: all)")
    add("--vcd-limit", type=positive, metavar="MB", help="stop at this size (default: 1000)")


def add_pool(parser: argparse.ArgumentParser) -> None:
    """The options that `pool.Pool` reads."""
    parser.add_argument("--set", help="only this parameter set (default: all that the core has)")
    parser.add_argument(
        "--jobs", type=positive, metavar="N", help="simulators at once (default: one per processor)"
    )
    add_device(parser)


def add_insecure_seed(parser: argparse.ArgumentParser, what: str) -> None:
    parser.add_argument(
        "--insecure-seed",
        type=seed,
        metavar="HEX",
        help=f"for tests only: {what}, as 64 hex digits. Whoever knows it has the secret key",
    )


def add_key(parser: argparse.ArgumentParser, kind: PacketField) -> None:
    """The options that `connect.chosen_key` reads: a key's file, or the board's resident key."""
    group = parser.add_mutually_exclusive_group(required=True)
    group.add_argument(
        f"--{kind.value.replace(' ', '-')}",
        dest="key",
        metavar="FILE",
        help=f"the {kind.value}, whose length gives its parameter set",
    )
    group.add_argument(
        "--resident",
        metavar="SET",
        help="use the key that `meds-hw load` left on the board, which is of this set",
    )


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="overwrite even a key file")
