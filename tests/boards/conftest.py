import pytest

from meds_hw.boards.board import BOARDS
from meds_hw.boards.toolchain import Toolchain
from meds_hw.tools import ToolError
from tests.boards.installs import install  # noqa: F401


@pytest.fixture(scope="session")
def openxc7():
    """The tools for the Arty A7-100."""
    try:
        return Toolchain.find(BOARDS["arty-a7-100"])
    except ToolError as error:
        pytest.skip(f"needs openXC7: {str(error).partition('. ')[0]}")
