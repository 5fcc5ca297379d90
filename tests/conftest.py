"""Seeded Hypothesis runs with no deadlines, and a worker per core for the whole suite."""

import pytest
from hypothesis import HealthCheck, settings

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
