"""The tiny schemes, seeded Hypothesis runs, and a worker per core for the whole suite."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from meds_hw.schemes import SCHEMES_VARIABLE

ROOT = Path(__file__).parents[1]
TINY_SCHEMES = ("tests.tiny.kem", "tests.tiny.signature")


def _extend(variable, separator, *entries):
    present = filter(None, os.environ.get(variable, "").split(separator))
    os.environ[variable] = separator.join(dict.fromkeys([*present, *entries]))


# Through the environment, so that a `meds-hw` that a test starts in any folder has them too.
_extend(SCHEMES_VARIABLE, ",", *TINY_SCHEMES)
_extend("PYTHONPATH", os.pathsep, str(ROOT))

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config):
    """Default to `-n auto` when no path is given. This wraps xdist's reading of that option."""
    whole_suite = config.args_source is not pytest.Config.ArgsSource.ARGS
    is_worker = hasattr(config, "workerinput")
    if whole_suite and not is_worker and config.option.numprocesses is None:
        config.option.numprocesses = "auto"
    return (yield)
