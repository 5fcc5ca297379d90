"""`meds-hw doctor`: whether this machine can build a bitstream, load it and reach the board."""

import os
import shlex
import subprocess
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from meds_hw.boards.board import BOARDS, Board, default_clock_hz
from meds_hw.cli import options
from meds_hw.cli.build import TRIES, add_chipdb
from meds_hw.cli.report import emit

if TYPE_CHECKING:
    from meds_hw.boards.toolchain import Toolchain

T = TypeVar("T")
_FTDI = 0x0403


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "doctor",
        help="check the tools and ports that a board needs",
        description="""\
Check openXC7's tools, their databases, openFPGALoader and the serial ports,
build a tiny trial design, and say what to do next. It takes a minute or two,
and neither opens a port nor loads anything. The exit status is 0 if all is
ready, and 2 if not.""",
        epilog="example:\n  meds-hw doctor --board arty-a7-35",
    )
    parser.add_argument(
        "--board",
        choices=BOARDS,
        default="arty-a7-100",
        type=str.lower,
        help="(default: %(default)s)",
    )
    add_chipdb(parser)
    options.add_json(parser)


class _Finding(NamedTuple):
    check: str
    state: str
    """`ok`, `failed`, or `skipped` for want of something that failed before it."""
    detail: str


class _Findings(list[_Finding]):
    def check(
        self, name: str, find: Callable[[], T], describe: Callable[[T], str] = str
    ) -> T | None:
        try:
            found = find()
        except (OSError, ValueError, RuntimeError) as error:
            self.append(_Finding(name, "failed", str(error)))
            return None
        self.append(_Finding(name, "ok", describe(found)))
        return found

    def skip(self, *names: str) -> None:
        self.extend(_Finding(name, "skipped", "") for name in names)


def run(args: Namespace) -> int:
    from meds_hw.boards.toolchain import find_loader

    board, findings = BOARDS[args.board], _Findings()
    if tools := _check_tools(findings, board, args.chipdb):
        findings.check("trial build", lambda: _trial(tools, default_clock_hz(args.board)))
    else:
        findings.skip("trial build")
    findings.check("loader", find_loader)
    port = findings.check("serial port", lambda: _find_port(board))

    failed = [finding.check for finding in findings if finding.state == "failed"]
    chipdb = f" --chipdb {_quoted(args.chipdb)}" if args.chipdb else ""
    if failed:
        advice = f"Put right what failed ({', '.join(failed)}), and then run:"
        commands = [f"meds-hw doctor --board {args.board}{chipdb}"]
    else:
        advice = "All is ready. Next, run:"
        commands = [f"meds-hw build --board {args.board}{chipdb} --program"]
        commands += [f"meds-hw kat --port {_quoted(port)}"]
    lines = [
        f"{check:13}{state:9}{detail}".rstrip().replace("\n", "\n" + " " * 22)
        for check, state, detail in findings
    ]
    facts = {"board": args.board, "ready": not failed, "next": commands}
    facts["checks"] = [finding._asdict() for finding in findings]
    emit(args, "\n".join([*lines, "", advice, *(f"  {command}" for command in commands)]), facts)
    return 2 if failed else 0


def _quoted(word: object) -> str:
    return subprocess.list2cmdline([str(word)]) if os.name == "nt" else shlex.quote(str(word))


def _check_tools(findings: _Findings, board: Board, chipdb: Path | None) -> "Toolchain | None":
    from meds_hw.boards.nextpnr import Nextpnr
    from meds_hw.boards.toolchain import Toolchain, find_assemblers, find_database

    nextpnr = findings.check("nextpnr", lambda: Nextpnr.find(board, chipdb))
    if nextpnr is None:
        findings.skip("assemblers", "database")
        return None
    assemblers = findings.check(
        "assemblers", lambda: find_assemblers(nextpnr), lambda paths: ", ".join(map(str, paths))
    )
    database = findings.check("database", lambda: find_database(board, nextpnr))
    return Toolchain(board, nextpnr, *assemblers, database) if assemblers and database else None


def _trial(tools: "Toolchain", clock_hz: int) -> str:
    from meds_hw.boards.flow import implement
    from meds_hw.boards.trial import trial_netlist
    from meds_hw.outputs import OutputFolder

    netlist = trial_netlist(tools.board, clock_hz)
    with TemporaryDirectory(prefix="meds-hw-") as scratch:
        implement(netlist, clock_hz, tools, OutputFolder(Path(scratch)), range(1, 1 + TRIES))
    return f"a small design met timing at {clock_hz / 1e6:g} MHz and gave a bitstream"


def _find_port(board: Board) -> str:
    """The last port of the board's kind of bridge, since the first of a pair is for JTAG."""
    from serial.tools.list_ports import comports

    from meds_hw.host.serial import forbidden

    ports = sorted(comports())
    ours = [
        port.device for port in ports if (port.vid, port.pid) == (_FTDI, board.bridge.product_id)
    ]
    if not ours:
        others = ", ".join(port.device for port in ports) or "none"
        raise ValueError(
            f"no port belongs to an {board.bridge.name}, as this board's does (serial ports here:"
            f" {others}). Plug the board in with a cable that carries data, and switch it on."
        )
    if os.name == "posix" and not os.access(ours[-1], os.R_OK | os.W_OK):
        raise ValueError(forbidden(ours[-1]))
    return ours[-1]
