"""What every bus wrapper has on its inner side."""

from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.payloads import BEAT

CORE_PORT = wiring.Signature(
    {
        "command": Out(stream.Signature(BEAT)),
        "response": In(stream.Signature(BEAT)),
        "abort": Out(1),
        "wipe": Out(1),
        "idle": In(1),
    }
)
"""The core's ports of these names, from the side that drives it."""
