"""The command line, run in this process, in a folder with keys of both tiny schemes."""

from functools import partial
from pathlib import Path

import pytest

from tests.cli.running import files_here, run_here
from tests.cli.samples import FILES


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current folder, which has `FILES`."""
    monkeypatch.chdir(tmp_path)
    for name, data in FILES.items():
        Path(name).write_bytes(data)
    return tmp_path


@pytest.fixture
def contents(folder):
    return files_here


@pytest.fixture
def meds_hw(folder, capsysbinary, monkeypatch):
    """A function that runs a command line."""
    return partial(run_here, capsysbinary, monkeypatch)
