from dataclasses import replace

import pytest

from tests.hqc.cores import HARSH, SMALL
from tests.schemes.runs import open_core


@pytest.fixture
def small():
    with open_core(SMALL) as core:
        yield core


@pytest.fixture(params=[HARSH.parallelism, pytest.param(2, marks=pytest.mark.slow)])
def harsh(request):
    with open_core(replace(HARSH, parallelism=request.param)) as core:
        yield core
