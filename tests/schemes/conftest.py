"""Fixtures for any test that has a `scheme`."""

import pytest

from meds_hw.host import Device
from tests.schemes.examples import Example
from tests.schemes.runs import open_core
from tests.schemes.subjects import subject_of


@pytest.fixture
def subject(scheme):
    return subject_of(scheme)


@pytest.fixture
def core(subject):
    with open_core(subject.core) as core:
        yield core


@pytest.fixture
def device(core):
    return Device(core)


@pytest.fixture
def example(subject):
    return Example(subject.quickest, 0)
