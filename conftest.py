"""What the tests and the proofs share: the tiny schemes, `--scheme`, and a worker per core."""

import os
from pathlib import Path

import pytest

from meds_hw.config import CoreConfig
from meds_hw.schemes import SCHEMES_VARIABLE, scheme_named
from meds_hw.schemes.description import Scheme
from tests import tiny

ROOT = Path(__file__).parent


def _extend(variable, separator, *entries):
    present = filter(None, os.environ.get(variable, "").split(separator))
    os.environ[variable] = separator.join(dict.fromkeys([*present, *entries]))


# Through the environment, so that a `meds-hw` that a test starts in any folder has them too.
_extend(SCHEMES_VARIABLE, ",", *tiny.PACKAGES)
_extend("PYTHONPATH", os.pathsep, str(ROOT))

pytest.register_assert_rewrite("tests.schemes")


def pytest_addoption(parser):
    parser.addoption(
        "--scheme",
        metavar="NAME",
        help="run one scheme's own tests and proofs and the shared tests on it, slow ones included",
    )


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config):
    """Default to `-n auto` when no path is given. This wraps xdist's reading of that option."""
    _chosen_scheme(config)  # A wrong name is refused before any worker starts.
    whole_suite = config.args_source is not pytest.Config.ArgsSource.ARGS
    is_worker = hasattr(config, "workerinput")
    if whole_suite and not is_worker and config.option.numprocesses is None:
        config.option.numprocesses = "auto"
    return (yield)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """The default `-m` lets through all that is marked `in_depth`."""
    if scheme := _chosen_scheme(config):
        config.hook.pytest_deselected(items=[item for item in items if not _is_of(item, scheme)])
        items[:] = [item for item in items if _is_of(item, scheme)]
        for item in items:
            item.add_marker("in_depth")


def _chosen_scheme(config):
    try:
        return None if config.option.scheme is None else scheme_named(config.option.scheme)
    except ValueError as error:
        raise pytest.UsageError(f"--scheme: {error}") from None


def _is_of(item, scheme):
    """Whether a test has the scheme or a core of it as a parameter, or is in one of its folders."""
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    parameters = [each.scheme if isinstance(each, CoreConfig) else each for each in parameters]
    if schemes := [value for value in parameters if isinstance(value, Scheme)]:
        return scheme in schemes
    return any(item.path.is_relative_to(ROOT / top / scheme.name) for top in ("tests", "formal"))
