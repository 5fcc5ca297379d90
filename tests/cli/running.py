"""Ways to run the command line: in this process, and as a served board."""

import io
import json
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest

from meds_hw.cli import main
from meds_hw.sim import Simulator

MEDS_HW = [sys.executable, "-m", "meds_hw"]


class Run(NamedTuple):
    status: int
    out: bytes
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def run_here(capsysbinary, monkeypatch, line, stdin=b""):
    source = io.BytesIO(stdin) if isinstance(stdin, bytes) else stdin
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(source))
    try:
        status = main(line.split())
    except SystemExit as exit:
        status = exit.code
    out, err = capsysbinary.readouterr()
    assert b"Traceback" not in err, err.decode()
    return Run(status, out, err.decode())


def files_here():
    """Every file in the current folder, hidden ones too."""
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


class _Board:
    """A simulator with no more than a serial port offers, so that no command can tell."""

    def __init__(self, core):
        self._core = core

    def __getattr__(self, name):
        if name not in ("exchange", "abort", "close", "description", "clock_hz"):
            raise AttributeError(name)
        return getattr(self._core, name)


@contextmanager
def behind_any_port(config):
    """Any --port leads to one simulated core, which outlives a command as a board does."""
    with Simulator(config) as core, pytest.MonkeyPatch.context() as patch:
        patch.setattr(core, "close", core.abort)
        board = _Board(core)
        patch.setattr("meds_hw.host.serial.SerialTransport", lambda port, baud: board)
        yield core


@contextmanager
def served(options):
    """Runs `meds-hw serve` as a user would, and ends it as `kill` does."""
    pytest.importorskip("tty")
    argv = [*MEDS_HW, "serve", *options.split()]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as server:
        try:
            path = server.stdout.readline().strip()
            assert path.startswith("/dev/")
            yield path
        finally:
            server.send_signal(signal.SIGTERM)
    assert server.returncode == 0 and not Path(path).exists()
