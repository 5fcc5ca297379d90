"""What a board's LEDs show."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.payloads import BEAT
from meds_hw.protocol import STATUS_WORD, Status

LEDS = data.StructLayout({"alive": 1, "busy": 1, "passed": 1, "failed": 1})


class Indicators(wiring.Component):
    """Drives four LEDs, from registers, by watching a core's `idle` and each `response` word.

    `alive` blinks about once a second. `busy` is lit unless the core is idle. `passed` or `failed`
    says whether the latest status was OK: an invalid signature and a refused command both fail.
    """

    idle: Signal
    response: Any
    response_valid: Signal
    leds: Any

    def __init__(self, clock_hz: int) -> None:
        self._clock_hz = clock_hz
        super().__init__(
            {"idle": In(1), "response": In(BEAT), "response_valid": In(1), "leds": Out(LEDS)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        leds = self.leds
        time = Signal(range(self._clock_hz))
        m.d.sync += [time.eq(time + 1), leds.alive.eq(~time[-1]), leds.busy.eq(~self.idle)]

        ok = data.StructLayout(STATUS_WORD)(self.response.data).status == Status.OK
        with m.If(self.response_valid & self.response.last):
            m.d.sync += [leds.passed.eq(ok), leds.failed.eq(~ok)]
        return m
