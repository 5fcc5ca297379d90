import pytest

from meds_hw.boards.board import BOARDS
from meds_hw.boards.toolchain import Toolchain
from meds_hw.cli import main
from meds_hw.tools import ToolError
from tests.boards.estimates import quick_measurements  # noqa: F401
from tests.boards.installs import install  # noqa: F401


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """A function that runs a command line in an empty folder, and gives its status and output."""
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(line.split()), *capsys.readouterr())


@pytest.fixture(scope="session")
def openxc7():
    """The tools for the Arty A7-100."""
    try:
        return Toolchain.find(BOARDS["arty-a7-100"])
    except ToolError as error:
        pytest.skip(f"needs openXC7: {str(error).partition('. ')[0]}")
