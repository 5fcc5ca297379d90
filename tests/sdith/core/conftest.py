import pytest

from tests.schemes.runs import open_core
from tests.sdith.cores import SECOND, SMALL


@pytest.fixture
def core(params):
    """The small core that has the test's `params`."""
    with open_core(SMALL if params in SMALL.sets else SECOND) as core:
        yield core
