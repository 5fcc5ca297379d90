import pytest

from tests.hqc.cores import HARSH, SMALL
from tests.schemes.runs import open_core


@pytest.fixture
def small():
    with open_core(SMALL) as core:
        yield core


@pytest.fixture
def harsh():
    with open_core(HARSH) as core:
        yield core
