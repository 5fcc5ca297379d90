import shutil
from functools import cache

import pytest

from meds_hw.cli import main
from meds_hw.export import export
from tests.sim import echo


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """A function that gives the directory of a real core for the toy set, on a bus."""

    @cache
    def directory(bus):
        path = tmp_path_factory.mktemp(bus)
        options = f"--set toy --parallelism 2 --entropy --bus {bus}"
        assert main(["export", "-o", str(path), *options.split()]) == 0
        return path

    return directory


@pytest.fixture(scope="session")
def exported_echo(tmp_path_factory):
    """Likewise with `Echo` in the core's place, which takes a moment."""

    @cache
    def directory(bus, top="meds", config=echo.CONFIG):
        path = tmp_path_factory.mktemp(top)
        for name, text in export(config, bus, top, core=echo.Echo()).items():
            (path / name).write_text(text)
        return path

    return directory


@pytest.fixture
def tool():
    def find(name):
        return shutil.which(name) or pytest.skip(f"{name} is not installed")

    return find
