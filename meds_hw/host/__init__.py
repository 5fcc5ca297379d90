"""The host's side: the `Device` interface, its transports, and KAT files."""

from meds_hw.host.device import Device
from meds_hw.host.errors import DeviceError, StatusError, TransportError

__all__ = ["Device", "DeviceError", "StatusError", "TransportError"]
