"""The cells' delays that nextpnr lacks or understates, in picoseconds at the slow corner.

Those of LUTs, flip-flops and carry chains are the Silinx project's, from Vivado. The rest are from
Project X-Ray's timing database.
"""

from typing import NamedTuple

from meds_hw.boards.netlist import Cell


class Delay(NamedTuple):
    least: float
    most: float
    """These two are nextpnr's, where it has any."""
    fitted: float


class Check(NamedTuple):
    clock: str
    setup: float
    hold: float
    fitted_setup: float

    @staticmethod
    def of(setup: float, hold: float) -> "Check":
        return Check("CLK", setup, hold, setup)


FITTED_OUTPUTS = {"O6": 124, "O5": 157, "Q": 362}
"""Through a LUT, and from a flip-flop's clock."""
FITTED_SETUPS = {"D": -45, "CE": 109, "SR": 552}

_CARRY_OUTPUTS = ("O0", "CO0", "O1", "CO1", "O2", "CO2", "O3", "CO3")
_CARRY_ROWS = {
    "CIN": (235, 271, 348, 157, 256, 229, 331, 117),
    "CYINIT": (510, 561, 644, 511, 614, 608, 678, 595),
    "S0": (228, 340, 403, 434, 523, 514, 584, 508),
    "DI0": (393, 436, 488, 596, 564, 659, 550),
    "S1": (210, 472, 558, 554, 623, 528),
    "DI1": (456, 566, 533, 629, 520),
    "S2": (228, 296, 330, 376),
    "DI2": (366, 463, 404),
    "S3": (233, 380),
    "DI3": (396,),
}
CARRY_ARCS = {
    source: dict(zip(_CARRY_OUTPUTS[-len(row) :], row, strict=True))
    for source, row in _CARRY_ROWS.items()
}
"""From each input of a CARRY4 to the outputs that it reaches. nextpnr has no arcs from DI."""
CARRY_LEAST = 100

LUT_RAM_OUTPUT = Delay(347, 1190, 1190)
"""From the clock that writes a word to the output that shows it."""
LUT_RAM_DATA = Check.of(453, 192)
READ_FIRST_HOLD = 405
"""Of a block RAM's data inputs. Some builds of nextpnr use the other modes' 667 for this too."""


def dsp_output(dsp: Cell) -> Delay:
    most = 434 if dsp.number("PREG") else 2305 if dsp.number("MREG") else 5470
    return Delay(120, most, most)


def dsp_input(dsp: Cell, pin: str) -> Check:
    """The figures for the first register that an input meets."""
    bus = pin.rstrip("0123456789")
    pre_adder = dsp.parameters["USE_DPORT"].strip() == "TRUE"
    summed = [("ADREG", 1756, -51), ("MREG", 3288, -249), ("PREG", 5081, -994)]
    multiplied = [("MREG", 1928, -214), ("PREG", 3722, -959)]
    registers = {
        "A": [("AREG", 362, 139), *(summed if pre_adder else multiplied)],
        "B": [("BREG", 450, 178), *multiplied],
        "C": [("CREG", 233, 210), ("PREG", 1701, -355)],
        "D": [("DREG", 413, 265), *summed],
    }.get(bus, [])
    for register, setup, hold in registers:
        if dsp.number(register):
            return Check.of(setup, hold)
    return Check.of(700 if bus.startswith(("CE", "RST")) else 2209, 0)
