"""A board's clock and reset."""

from fractions import Fraction
from typing import Any, NamedTuple

from amaranth import ClockSignal, Instance, Module, ResetSignal, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from meds_hw.gateware.link.synchroniser import Synchroniser

RESET_CYCLES = 255
"""How long reset lasts after configuration, the clock's lock, or the button's last bounce."""

MIN_CLOCK_HZ, MAX_CLOCK_HZ = 10_000_000, 150_000_000
"""Above the upper limit, paths inside a DSP, which nothing times, could be too slow."""

# The MMCM's limits at speed grade -1.
_VCO_HZ, _MIN_COMPARISON_HZ = (600_000_000, 1_200_000_000), 10_000_000


class Dividers(NamedTuple):
    """The clock is the oscillator's × multiply / (before × after)."""

    before: int
    multiply: int
    after: int


def choose_dividers(oscillator_hz: int, clock_hz: int) -> Dividers:
    """Whole dividers, with the least jitter, that give exactly `clock_hz`."""
    if not MIN_CLOCK_HZ <= clock_hz <= MAX_CLOCK_HZ:
        raise ValueError(
            f"the clock must be from {MIN_CLOCK_HZ / 1e6:g} to {MAX_CLOCK_HZ / 1e6:g} MHz"
        )
    clocks: dict[Fraction, Dividers] = {}
    for before in range(1, oscillator_hz // _MIN_COMPARISON_HZ + 1):
        for multiply in range(63, 1, -1):
            vco = Fraction(oscillator_hz * multiply, before)
            for after in range(1, 127) if _VCO_HZ[0] <= vco <= _VCO_HZ[1] else ():
                clocks.setdefault(vco / after, Dividers(before, multiply, after))
    if clock_hz in clocks:
        return clocks[Fraction(clock_hz)]
    round_clocks = [int(clock) for clock in clocks if clock % 500_000 == 0]
    below = max(clock for clock in round_clocks if clock < clock_hz)
    above = min(clock for clock in round_clocks if clock > clock_hz)
    raise ValueError(
        f"whole dividers cannot make {clock_hz / 1e6:g} MHz from {oscillator_hz / 1e6:g} MHz;"
        f" try {below / 1e6:g} or {above / 1e6:g}"
    )


class PowerOnReset(wiring.Component):
    """Holds `sync` in reset at first, and from an asynchronous `request` until well after it."""

    request: Signal

    def __init__(self) -> None:
        super().__init__({"request": In(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.synchroniser = synchroniser = Synchroniser(stages=3)
        m.d.comb += synchroniser.i.eq(self.request)
        remaining = Signal(range(RESET_CYCLES + 1), init=RESET_CYCLES, reset_less=True)
        with m.If(synchroniser.o):
            m.d.sync += remaining.eq(RESET_CYCLES)
        with m.Elif(remaining != 0):
            m.d.sync += remaining.eq(remaining - 1)
        # The second register is copied across the die.
        waiting, reset = Signal(init=1, reset_less=True), Signal(init=1, reset_less=True)
        m.d.sync += [waiting.eq(remaining != 0), reset.eq(waiting)]
        m.d.comb += ResetSignal().eq(reset)
        return m


class Clocking(wiring.Component):
    """Drives the clock and reset of `sync`. At the oscillator's own frequency it uses no MMCM."""

    oscillator: Signal
    button: Signal

    def __init__(self, oscillator_hz: int, clock_hz: int) -> None:
        self._oscillator_hz = oscillator_hz
        self._dividers = (
            None if clock_hz == oscillator_hz else choose_dividers(oscillator_hz, clock_hz)
        )
        super().__init__({"oscillator": In(1), "button": In(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        source, locked = Signal(), Signal()
        if self._dividers is None:
            m.d.comb += [source.eq(self.oscillator), locked.eq(1)]
        else:
            feedback = Signal()
            m.submodules.mmcm = Instance(
                "MMCME2_ADV",
                p_COMPENSATION="INTERNAL",
                p_CLKIN1_PERIOD=1e9 / self._oscillator_hz,
                p_DIVCLK_DIVIDE=self._dividers.before,
                p_CLKFBOUT_MULT_F=float(self._dividers.multiply),
                p_CLKOUT1_DIVIDE=self._dividers.after,
                i_CLKIN1=self.oscillator,
                i_CLKINSEL=1,
                i_RST=0,
                i_PWRDWN=0,
                i_CLKFBIN=feedback,
                o_CLKFBOUT=feedback,
                o_CLKOUT1=source,
                o_LOCKED=locked,
            )
        m.submodules.buffer = Instance("BUFG", i_I=source, o_O=ClockSignal())
        m.submodules.reset = reset = PowerOnReset()
        m.d.comb += reset.request.eq(self.button | ~locked)
        return m
