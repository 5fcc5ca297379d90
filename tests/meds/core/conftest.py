import pytest

from meds_hw.host import Device
from tests.meds.cores import SMALL
from tests.schemes.runs import open_core


@pytest.fixture
def device():
    with Device(open_core(SMALL)) as device:
        yield device


@pytest.fixture
def core(device):
    return device.transport
