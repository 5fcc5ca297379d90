"""What the flow needs to know of a board."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, NamedTuple

from meds_hw.config import CoreConfig, preset_name
from meds_hw.framing import MIN_BAUD


class Fpga(NamedTuple):
    name: str
    die: str
    """The device whose geometry it shares in X-Ray's database."""
    capacity: tuple[int, int, int, int]
    """LUTs, flip-flops, DSPs and 36-kbit block RAMs."""


XC7A35T = Fpga("xc7a35t", "xc7a50t", (20_800, 41_600, 90, 50))
XC7A100T = Fpga("xc7a100t", "xc7a100t", (63_400, 126_800, 240, 135))
XC7A200T = Fpga("xc7a200t", "xc7a200t", (134_600, 269_200, 740, 365))


class Bridge(NamedTuple):
    """The FTDI chip between a board's USB port and its UART."""

    name: str
    product_id: int
    """On USB."""
    max_baud: int
    """Its rates are this divided by 1, by 1.5, or by 2 or more in steps of an eighth."""

    def check(self, baud: int) -> None:
        """Raise `ValueError` unless a host can come within the 2% that the UART allows."""
        if not MIN_BAUD <= baud <= self.max_baud:
            raise ValueError(
                f"no host can use {baud} baud with this board: give a --baud from {MIN_BAUD} to"
                f" {self.max_baud}"
            )
        divisors = 1, 1.5, max(2, round(8 * self.max_baud / baud) / 8)
        nearest = min((self.max_baud / each for each in divisors), key=lambda r: abs(r - baud))
        if abs(nearest - baud) > 0.02 * baud:
            raise ValueError(
                f"no host can use {baud} baud through this board's {self.name};"
                f" try --baud {round(nearest)}"
            )


FT2232H, FT232R = Bridge("FT2232H", 0x6010, 12_000_000), Bridge("FT232R", 0x6001, 3_000_000)


class PackagePin(NamedTuple):
    ball: str
    standard: str
    inverted: bool


@dataclass(frozen=True)
class Board:
    platform: str
    """An Amaranth platform, as `module:class`, with a default clock, a UART and four LEDs."""
    device: Fpga
    core: str
    """The preset that it gets by default, if the scheme has one of that name."""
    loader: str
    """Its name in openFPGALoader."""
    button: str = "rst"
    """The platform's resource that resets the core."""
    bridge: Bridge = FT2232H

    @property
    def part(self) -> str:
        """At the slowest speed grade, which is what the boards carry."""
        return f"{self.device.name}{self._platform().package}-1"

    @property
    def oscillator_hz(self) -> int:
        return round(self._platform().default_clk_frequency)

    def pins(self) -> dict[str, PackagePin]:
        """By the names of the ports of `BoardSignature`."""
        platform = self._platform()
        uart = platform.request("uart", dir="-")
        ports = {
            "oscillator": platform.request(platform.default_clk, dir="-"),
            "button": platform.request(self.button, dir="-"),
            "rx": uart.rx,
            "tx": uart.tx,
            **{f"led{index}": platform.request("led", index, dir="-") for index in range(4)},
        }
        return {
            name: PackagePin(pin.name, pin.attrs["IOSTANDARD"], port.invert[0])
            for name, port in ports.items()
            for pin in port.io.metadata
        }

    def _platform(self) -> Any:
        return resolve_name(self.platform)()


_ARTY = "amaranth_boards.arty_a7"

# An Arty's RESET button shares its pin with the serial port's DTR, through jumper JP2. A host that
# opened the port would wipe the core, so these boards take their reset from BTN0.
BOARDS = {
    "arty-a7-35": Board(f"{_ARTY}:ArtyA7_35Platform", XC7A35T, "compact", "arty_a7_35t", "button"),
    "arty-a7-100": Board(f"{_ARTY}:ArtyA7_100Platform", XC7A100T, "fast", "arty_a7_100t", "button"),
    "nexys-a7-100": Board(
        "amaranth_boards.nexys4ddr:Nexys4DDRPlatform", XC7A100T, "fast", "nexys_a7_100"
    ),
    "nexys-video": Board(
        "meds_hw.boards.nexys_video:NexysVideoPlatform",
        XC7A200T,
        "fast",
        "nexysVideo",
        bridge=FT232R,
    ),
}

DEFAULT_CLOCK_MHZ: dict[str, float] = {
    "arty-a7-35": 100,
    "arty-a7-100": 100,
    "nexys-a7-100": 100,
    "nexys-video": 100,
}
"""The clock of each board, unless the core is known to be slower or the user asks for another."""


def default_clock_hz(board: str, config: CoreConfig[Any] | None = None) -> int:
    mhz = DEFAULT_CLOCK_MHZ[board]
    if config:
        mhz = min(mhz, config.scheme.figures.clock_mhz(preset_name(config)))
    return round(mhz * 1e6)
