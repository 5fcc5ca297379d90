"""The command line, run in this process, in a folder with a key pair and a signed message."""

import io
import json
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from meds_hw.cli import main
from tests.meds import vectors


class Run(NamedTuple):
    status: int
    out: bytes
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current folder. Its `pk`, `sk`, `msg` and `sig` are the reference's plain case."""
    case = vectors.find(vectors.SIGN, "plain")
    monkeypatch.chdir(tmp_path)
    Path("pk").write_bytes(case.public_key)
    Path("sk").write_bytes(case.secret_key)
    Path("msg").write_bytes(case.message)
    Path("sig").write_bytes(vectors.plain_signature(case.params))
    return tmp_path


@pytest.fixture
def contents(folder):
    """A function that gives every file in the folder, hidden ones too."""
    return lambda: {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture
def meds_hw(folder, capsysbinary, monkeypatch):
    """A function that runs a command line, on the `compact` core unless it says where."""

    def run(line, stdin=b""):
        argv = line.split()
        if not {"--core", "--port"} & set(argv):
            argv += ["--core", "compact"]
        source = io.BytesIO(stdin) if isinstance(stdin, bytes) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(source))
        try:
            status = main(argv)
        except SystemExit as exit:
            status = exit.code
        out, err = capsysbinary.readouterr()
        assert b"Traceback" not in err, err.decode()
        return Run(status, out, err.decode())

    return run
