from dataclasses import replace

import pytest

from tests.cross.cores import SMALL
from tests.schemes.runs import open_core


@pytest.fixture(params=[SMALL.parallelism, pytest.param(2, marks=pytest.mark.slow)])
def small(request):
    """With two Keccak cores the work is divided otherwise."""
    with open_core(replace(SMALL, parallelism=request.param)) as core:
        yield core
