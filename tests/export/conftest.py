from functools import cache

import pytest

from meds_hw.cli import main
from meds_hw.export import export
from meds_hw.export.names import default_top
from tests.export.cores import SIGNER
from tests.export.system import Chip, System, write_files
from tests.sim import echo


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """A function that gives the directory of a tiny scheme's core, with entropy, on a bus."""

    @cache
    def directory(scheme, bus):
        path = tmp_path_factory.mktemp(bus)
        options = f"--scheme {scheme.name} --entropy --bus {bus}"
        assert main(["export", "-o", str(path), *options.split()]) == 0
        return path

    return directory


@pytest.fixture(scope="session")
def exported_echo(tmp_path_factory):
    """Likewise with `Echo` in the core's place, which takes a moment."""

    @cache
    def directory(bus, top="echo"):
        texts = export(SIGNER, bus, top, core=echo.Echo())
        return write_files(tmp_path_factory.mktemp(top), texts)

    return directory


@pytest.fixture(scope="session")
def chip_of():
    return cache(lambda config: Chip(export(config), default_top(config.scheme)))


@pytest.fixture(scope="session")
def system_for(chip_of, tmp_path_factory):
    """A function that gives the driver on a core just reset, with NIST's API for one set."""

    @cache
    def built(config, params):
        return System(chip_of(config), config, tmp_path_factory.mktemp("driver"), params, 40_000)

    return lambda config, params: built(config, params).reset()
