import shutil

import pytest


@pytest.fixture(params=["cxxrtl", "verilator"])
def backend(request):
    if request.param == "verilator" and not shutil.which("verilator"):
        pytest.skip("Verilator is not installed")
    return request.param
