"""How a scheme joins the shared tests, and which of them it takes in the default tier.

The module `cores` in a scheme's tests folder has a `Subject` called `SUBJECT`. That folder is
tests/NAME for a built-in scheme, and the package of its description for any other.

A test that mostly exercises the shell runs on the tiny schemes by default, and on the others in the
slow tier. One that exercises the engine is marked `sample`, and runs on all by default.
"""

from dataclasses import dataclass
from importlib import import_module

import pytest

from meds_hw.config import CoreConfig
from meds_hw.protocol import Feature
from meds_hw.schemes import BUILT_IN, all_schemes
from meds_hw.schemes.description import SchemeSet
from tests import tiny


@dataclass(frozen=True, kw_only=True)
class Subject:
    core: CoreConfig
    """A small core with two sets or more, every operation and the entropy stream."""
    quickest: SchemeSet
    """The set of that core on which an operation takes the fewest cycles."""
    stressed: tuple[SchemeSet, ...]
    """Those of its sets that random tests choose from. They should make rare branches common."""
    standard: SchemeSet
    """The standard set that is quickest to simulate. Every preset has it."""

    def __post_init__(self):
        assert self.core.features == self.core.scheme.kind.operations | Feature.ENTROPY
        assert len(self.core.sets) >= 2
        assert {self.quickest, *self.stressed} <= set(self.core.sets)

    def other_than(self, params):
        return next(each for each in self.core.sets if each != params)


def home_of(scheme):
    """The package of a scheme's own tests."""
    return f"tests.{scheme.name}" if scheme.name in BUILT_IN else scheme.set_class.package


def subject_of(scheme):
    return import_module(f"{home_of(scheme)}.cores").SUBJECT


def is_tiny(scheme):
    return scheme.set_class.package in tiny.PACKAGES


def name_of(value):
    """What stands for a parameter in a test's name."""
    return str(getattr(value, "name", getattr(value, "__name__", value)))


def slow_unless(quick, *values, id=None):
    """The parameters of one test. It is in the slow tier unless it is `quick`."""
    return pytest.param(*values, id=id, marks=[] if quick else [pytest.mark.slow])


def case(scheme, *values, quick):
    return slow_unless(quick, scheme, *values, id="-".join(map(name_of, [scheme, *values])))


def every_scheme(wanted=lambda scheme: True, *, sample=False):
    """Run a test for each `scheme` that is `wanted`."""
    schemes = filter(wanted, all_schemes())
    return pytest.mark.parametrize(
        "scheme", [case(scheme, quick=sample or is_tiny(scheme)) for scheme in schemes]
    )


def every_set(wanted=lambda scheme: True, *, sample=False):
    """Run a test for each `scheme` that is `wanted`, and each `params` of its small core."""
    cases = [
        case(scheme, params, quick=sample or is_tiny(scheme))
        for scheme in filter(wanted, all_schemes())
        for params in subject_of(scheme).core.sets
    ]
    return pytest.mark.parametrize(("scheme", "params"), cases)


def every_command(wanted=lambda command: True, *, sample=False):
    """Run a test for each `scheme`, and each `opcode` of a command that is `wanted`."""
    cases = [
        case(scheme, opcode, quick=sample or is_tiny(scheme))
        for scheme in all_schemes()
        for opcode, command in scheme.commands.items()
        if wanted(command)
    ]
    return pytest.mark.parametrize(("scheme", "opcode"), cases)


def every_operation_on_every_set():
    """For each `scheme`, `opcode` that runs the engine and `params`. The sample takes turns."""
    cases = []
    for scheme in all_schemes():
        sets = subject_of(scheme).core.sets
        opcodes = [opcode for opcode, command in scheme.commands.items() if command.features]
        for turn, opcode in enumerate(opcodes):
            for params in sets:
                quick = is_tiny(scheme) or params == sets[turn % len(sets)]
                cases.append(case(scheme, opcode, params, quick=quick))
    return pytest.mark.parametrize(("scheme", "opcode", "params"), cases)


def tiers(name, few, many):
    """Run a test with a `few` of something in the default tier, and with `many` in the slow one."""
    return pytest.mark.parametrize(name, [few, pytest.param(many, marks=pytest.mark.slow)])
