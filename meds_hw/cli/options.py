"""Arguments that several commands take."""

import argparse
import re
from typing import TYPE_CHECKING, TypeAlias

from meds_hw.cli.core import SetOption, add_core
from meds_hw.protocol import PacketField

if TYPE_CHECKING:
    Subparsers: TypeAlias = argparse._SubParsersAction[argparse.ArgumentParser]
else:
    Subparsers = argparse.Action


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above zero")
    return int(text)


def cycle_window(text: str) -> tuple[int, int | None]:
    """START:STOP, of which either may be left out."""
    if not (match := re.fullmatch(r"(\d{0,18}):(\d{0,18})", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a window such as 5000:6000 or 5000:")
    return int(match[1] or 0), int(match[2]) if match[2] else None


def _hex_bytes(text: str) -> bytes:
    try:
        return bytes.fromhex(text.lower().removeprefix("0x"))
    except ValueError:
        raise argparse.ArgumentTypeError("a seed is an even number of hex digits") from None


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


def add_insecure_seed(parser: argparse.ArgumentParser, at_stake: str = "the secret key") -> None:
    """The option that `keys.insecure_seed` reads."""
    parser.add_argument(
        "--insecure-seed",
        type=_hex_bytes,
        metavar="HEX",
        help="for tests only: the random bytes that the scheme's reference would draw."
        f" Whoever knows them has {at_stake}",
    )


def add_set_of_key(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set", help="the key's parameter set (default: the only one that its length fits)"
    )


def add_key(parser: argparse.ArgumentParser, kind: PacketField) -> None:
    """The options that `keys.chosen_key` reads: a key's file, or the board's resident key."""
    add_set_of_key(parser)
    group = parser.add_mutually_exclusive_group(required=True)
    group.add_argument(
        f"--{kind.value.replace(' ', '-')}",
        dest="key",
        metavar="FILE",
        help=f"the {kind.value}, as raw bytes",
    )
    group.add_argument(
        "--resident",
        metavar="SET",
        help="use the key that `meds-hw load` left on the board, which is of this set",
    )


def add_shared_secret(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--shared-secret",
        metavar="FILE",
        required=True,
        help="where to write it: a new file that only you can read",
    )


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="overwrite even a key or a secret")
