"""The way in for a signal that knows no clock."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out


class Synchroniser(wiring.Component):
    """`o` follows the asynchronous `i` after `stages` cycles. It starts high, and ignores reset.

    Amaranth's own marks its registers only when a vendor's platform elaborates it. These always
    carry `ASYNC_REG`, by which Vivado keeps them close together and out of shift registers.
    """

    i: Signal
    o: Signal

    def __init__(self, stages: int = 2) -> None:
        self._stages = stages
        super().__init__({"i": In(1, init=1), "o": Out(1, init=1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        value = self.i
        for index in range(self._stages):
            stage = Signal(
                name=f"stage{index}", init=1, reset_less=True, attrs={"ASYNC_REG": "TRUE"}
            )
            m.d.sync += stage.eq(value)
            value = stage
        m.d.comb += self.o.eq(value)
        return m
