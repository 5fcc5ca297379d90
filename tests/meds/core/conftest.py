import pytest

from meds_hw.host.device import Device
from meds_hw.sim import Simulator
from tests.meds.cores import SMALL, SMALL_SETS


@pytest.fixture
def device():
    """The small core, fresh from reset. CXXRTL runs it, because that shows its whole state."""
    with Device(Simulator(SMALL, backend="cxxrtl"), SMALL_SETS) as device:
        yield device


@pytest.fixture
def core(device):
    return device.transport
